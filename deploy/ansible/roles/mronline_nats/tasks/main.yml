---
- name: Find nats-server
  ansible.builtin.import_role:
    name: mronline
    tasks_from: program
  vars:
    mronline_program:
      path: "{{ mronline_nats_server }}"
      source: "{{ mronline_nats_server_source }}"
      variable: mronline_nats_server
      oldest: "2.9"

- name: Compose the server's configuration
  ansible.builtin.set_fact:
    mronline_nats_configuration: "{{ lookup('ansible.builtin.template', 'nats.conf.j2') }}"
  no_log: true

- name: Run NATS
  ansible.builtin.import_role:
    name: mronline
    tasks_from: service
  vars:
    mronline_service:
      name: nats
      description: NATS server for mronline
      command: ["{{ mronline_nats_server }}", --config, /etc/mronline/nats/nats.conf]
      versions: ["{{ mronline_program_version.stdout | default('') }}"]
      credentials:
        ca.pem: ca.pem
        cert.pem: nats/cert.pem
        key.pem: nats/key.pem
      files:
        nats.conf: "{{ mronline_nats_configuration }}"
      # On SIGTERM it exits 1, which would leave the unit failed.
      unit_lines: [KillSignal=SIGINT, UMask=0077, ProtectProc=invisible, MemoryDenyWriteExecute=yes]

- name: Wait until NATS asks for TLS (if it does not, see journalctl -u mronline-nats)
  ansible.builtin.wait_for:
    host: "{{ mronline_master_host }}"
    port: "{{ mronline_nats_port }}"
    search_regex: '"server_name":"mronline".*"tls_required":true'
    timeout: "{{ mronline_health_seconds }}"
  when: not ansible_check_mode
