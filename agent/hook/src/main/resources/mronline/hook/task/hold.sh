# Stops the task that started it just below its container's limit, and lets it go on once the limit is higher.
# It prints each limit that it has taken in, and again when it stops the task. It ends with its input. Only builtins
# run in the loop.
limit_file=$1
limit_mb=$2
# From the job's own size on, a task is left to run as it would untuned.
own_mb=$3
# The address space that YARN allows, in percent of the container; 0 where it is not checked.
virtual_percent=$4
watches_children=$5

# What a task can add between two looks. The master's HOLD_MARGIN_MB is the same.
readonly MARGIN_MB=32
readonly FASTEST_MB_PER_MS=2
readonly LEAST_WAIT_MS=4
# YARN also counts this shell, and the one that started the JVM.
readonly SHELLS_MB=6
# The master writes the file every few seconds while it is getting room. Without that, waiting would not end. This is
# long enough for a lease to run out, or a dead agent to be noticed, and for the container to grow back after that.
readonly SILENCE_SECONDS=30
readonly FORKED_WITHOUT_EXEC=64

printf mronline-hold >/proc/$$/comm
page_bytes=$(getconf PAGESIZE) || exit 1
pages_per_mb=$((1048576 / page_bytes))
jvm=$PPID
members=("$jvm")
held=0
near=0
told_mb=0
read_at=-1
news_at=0
revision=

# The fields of /proc/PID/stat from the third on, which is the first after the name.
read_stat() {
  local line
  read -r line 2>/dev/null <"/proc/$1/stat" && stat=(${line##*) })
}

# Looks at each process id given out since the last look. A container has a session of its own.
find_children() {
  local newest pid
  read -r _ _ _ _ newest </proc/loadavg
  ((newest < seen_pid)) && seen_pid=1
  for ((pid = seen_pid + 1; pid <= newest; pid++)); do
    # Threads have ids too, and no exit signal.
    read_stat "$pid" && ((stat[3] == session && stat[35] >= 0 && pid != $$)) && members+=("$pid")
  done
  seen_pid=$newest
}

# Sets need_mb to the smallest container that YARN would allow for the task as it is now.
measure() {
  local pid virtual resident virtual_pages=0 resident_pages=0 living=()
  for pid in "${members[@]}"; do
    read -r virtual resident _ 2>/dev/null <"/proc/$pid/statm" || continue
    living+=("$pid")
    # Until it calls exec, a JVM's child shows all of the JVM's memory as its own.
    ((pid != jvm)) && read_stat "$pid" && ((stat[1] == jvm && stat[6] & FORKED_WITHOUT_EXEC)) && continue
    ((virtual_pages += virtual, resident_pages += resident))
  done
  members=("${living[@]}")
  ((virtual_percent > 0 && virtual_pages * 100 / virtual_percent > resident_pages)) &&
    resident_pages=$((virtual_pages * 100 / virtual_percent))
  need_mb=$((resident_pages / pages_per_mb + SHELLS_MB))
}

read_limit() {
  local first second
  read_at=$SECONDS
  { read -r first && read -r second; } 2>/dev/null <"$limit_file" || return
  [[ $first != "$revision" && $second =~ =([1-9][0-9]{0,8})$ ]] || return
  revision=$first
  limit_mb=${BASH_REMATCH[1]}
  news_at=$SECONDS
}

release() {
  ((held)) && kill -CONT "${members[@]}" 2>/dev/null
  held=0
}

trap release EXIT
if ((watches_children)); then
  read_stat "$jvm" && session=${stat[3]}
  seen_pid=$$
fi

while :; do
  ((held || SECONDS != read_at)) && read_limit
  ((watches_children)) && find_children
  measure
  if ((need_mb + MARGIN_MB <= limit_mb || limit_mb >= own_mb)); then
    ((held)) && echo "mronline: the task goes on, in a container of $limit_mb MB" >&2
    release
    near=0
  elif ((!near)); then
    kill -STOP "${members[@]}" 2>/dev/null
    held=1 near=1 news_at=$SECONDS told_mb=0
    echo "mronline: the task is held at $need_mb MB until its container of $limit_mb MB has grown" >&2
  elif ((held && SECONDS - news_at > SILENCE_SECONDS)); then
    echo "mronline: the task goes on, as there is no news of its container" >&2
    release
  fi
  ((limit_mb != told_mb)) && echo $((told_mb = limit_mb))

  # The margin is left for the time that a busy node takes to wake this script.
  wait_ms=$((LEAST_WAIT_MS + (limit_mb - MARGIN_MB - need_mb) / FASTEST_MB_PER_MS))
  ((near)) && wait_ms=100
  ((wait_ms > 500 || limit_mb >= own_mb)) && wait_ms=500
  printf -v wait_seconds '0.%03d' "$wait_ms"
  # Any status but that of a time-out means that the JVM has gone.
  read -r -t "$wait_seconds"
  (($? > 128)) || exit 0
done
