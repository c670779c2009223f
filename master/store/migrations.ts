/** Step N takes the format from version N to N + 1. A released step is never edited: add another. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE jobs (
     id TEXT PRIMARY KEY, name TEXT NOT NULL, user TEXT NOT NULL, queue TEXT NOT NULL, state TEXT NOT NULL,
     run_id TEXT, start_ms INTEGER NOT NULL, summary TEXT NOT NULL, settings TEXT NOT NULL
   );
   CREATE INDEX jobs_by_start ON jobs (start_ms);
   CREATE INDEX jobs_by_run ON jobs (run_id);
   CREATE TABLE attempts (
     job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, id TEXT NOT NULL, attempt TEXT NOT NULL,
     PRIMARY KEY (job_id, id)
   ) WITHOUT ROWID;
   CREATE TABLE configurations (
     job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, id TEXT NOT NULL, named_choice TEXT NOT NULL,
     UNIQUE (job_id, id)
   );
   CREATE TABLE decisions (job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, decision TEXT NOT NULL);
   CREATE INDEX decisions_by_job ON decisions (job_id);`,
  `CREATE TABLE imports (
     job_id TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, imported_ms INTEGER NOT NULL, whole INTEGER NOT NULL,
     diagnosis TEXT NOT NULL
   );`,
  `CREATE TABLE user_values (
     job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, scope TEXT NOT NULL, settings TEXT NOT NULL,
     PRIMARY KEY (job_id, scope)
   ) WITHOUT ROWID;
   CREATE TABLE recurring (
     id TEXT PRIMARY KEY, user TEXT NOT NULL, name TEXT NOT NULL, last_ms INTEGER NOT NULL,
     run_count INTEGER NOT NULL DEFAULT 0, choices TEXT NOT NULL, memory TEXT
   );
   CREATE INDEX recurring_by_last ON recurring (last_ms);
   CREATE TABLE recurring_runs (
     job_id TEXT PRIMARY KEY, recurring_id TEXT NOT NULL REFERENCES recurring ON DELETE CASCADE, kind TEXT NOT NULL,
     run_id TEXT, start_ms INTEGER NOT NULL, run TEXT
   );
   CREATE INDEX recurring_runs_by_start ON recurring_runs (recurring_id, start_ms);
   CREATE INDEX recurring_runs_by_run ON recurring_runs (run_id, kind);
   CREATE TABLE commands (key TEXT PRIMARY KEY, last_ms INTEGER NOT NULL, state TEXT NOT NULL);
   CREATE TABLE command_jobs (
     job_id TEXT PRIMARY KEY, command_key TEXT NOT NULL REFERENCES commands ON DELETE CASCADE, run_id TEXT NOT NULL,
     recurring_id TEXT NOT NULL, job TEXT NOT NULL
   );
   CREATE INDEX command_jobs_by_command ON command_jobs (command_key, run_id);`,
  `CREATE TABLE control (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL);
   CREATE TABLE audit (time_ms INTEGER NOT NULL, made_by TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL);
   CREATE INDEX audit_by_time ON audit (time_ms);`,
  `ALTER TABLE recurring ADD COLUMN harmed_job_id TEXT;
   ALTER TABLE imports ADD COLUMN configured INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE imports ADD COLUMN attempts INTEGER NOT NULL DEFAULT 0;
   ALTER TABLE imports ADD COLUMN flawless INTEGER;
   UPDATE imports SET
     configured = diagnosis NOT LIKE '%advice that needs the job''s settings is left out%',
     attempts = (SELECT count(*) FROM attempts JOIN jobs ON jobs.id = attempts.job_id
                 WHERE jobs.id = imports.job_id AND summary ->> 'imported'),
     flawless = CASE WHEN whole AND diagnosis ->> 'notes' = '[]' THEN 1 END;
   CREATE TABLE memory_kills (kind TEXT PRIMARY KEY, time_ms INTEGER NOT NULL);
   CREATE INDEX harmed_jobs ON jobs (id) WHERE json_extract(summary, '$.harm') IS NOT NULL;
   -- Failed and killed tasks were counted as done. An attempt's id without its last number names its task.
   WITH succeeded AS (
     SELECT DISTINCT job_id, attempt ->> 'taskType' AS type, rtrim(attempts.id, '0123456789')
     FROM jobs JOIN attempts ON job_id = jobs.id WHERE state != 'SUCCEEDED' AND attempt ->> 'state' = 'succeeded'
   ), counts AS (SELECT job_id, sum(type = 'map') AS maps, sum(type = 'reduce') AS reduces FROM succeeded GROUP BY job_id)
   UPDATE jobs SET summary = json_set(summary,
     '$.completedMaps', min(summary ->> 'completedMaps', coalesce((SELECT maps FROM counts WHERE job_id = id), 0)),
     '$.completedReduces', min(summary ->> 'completedReduces', coalesce((SELECT reduces FROM counts WHERE job_id = id), 0))
   ) WHERE state != 'SUCCEEDED';
   UPDATE attempts SET attempt = json_set(attempt, '$.state', 'unknown')
   WHERE job_id IN (SELECT job_id FROM imports) AND attempt ->> 'state' = 'running';`,
  `CREATE TABLE application_hours (
     application_id TEXT NOT NULL, hour_ms INTEGER NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL, user TEXT NOT NULL,
     queue TEXT NOT NULL, reserved_gb_seconds REAL NOT NULL, measured_gb_seconds REAL NOT NULL,
     used_gb_seconds REAL NOT NULL, PRIMARY KEY (application_id, hour_ms)
   ) WITHOUT ROWID;
   CREATE INDEX application_hours_by_hour ON application_hours (hour_ms);`,
  `ALTER TABLE jobs ADD COLUMN searchable_name TEXT NOT NULL DEFAULT '';
   UPDATE jobs SET searchable_name = searchable(iif(name = '', id, name));
   CREATE INDEX jobs_listed ON jobs (
     user, queue, start_ms DESC, id, searchable_name, state, summary ->> 'mode', summary ->> 'imported',
     summary ->> 'leftAloneBecause', summary ->> 'maps', summary ->> 'reduces', summary ->> 'durationMs',
     summary ->> 'lastHeardMs', summary ->> 'gbSeconds', summary ->> 'taskGbSeconds', summary ->> 'idleGbSeconds',
     summary ->> 'residentGbSeconds', summary ->> 'ownSizeGbSeconds', summary ->> 'advisedGbSeconds', summary ->> 'harm',
     summary ->> 'findingCount', summary ->> 'applicationMasterSavedGbSeconds'
   );
   ALTER TABLE imports ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
   UPDATE imports SET outdated = 1;`,
];
