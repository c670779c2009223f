---
- name: Run the master
  ansible.builtin.import_role:
    name: mronline
    tasks_from: service
  vars:
    mronline_master_command:
      - "{{ mronline_node }}"
      - /opt/mronline/cli/current/{{ mronline_cli_file }}
      - master
      - --credentials=/etc/mronline/master
      - --http={{ mronline_listen_address }}:{{ mronline_http_port }}
      - --grpc={{ mronline_listen_address }}:{{ mronline_grpc_port }}
      - --nats={{ mronline_nats_url }}
      - --resource-manager={{ [mronline_resource_managers] | flatten | join(',') }}
    mronline_master_optional_flags:
      - "{{ '--history-server=' ~ mronline_history_server if mronline_history_server else '' }}"
      - "{{ '--container-user=' ~ [mronline_container_users] | flatten | join(',') if mronline_container_users else '' }}"
    mronline_master_optional_lines:
      - "{{ 'Environment=NODE_EXTRA_CA_CERTS=' ~ mronline_hadoop_ca_file if mronline_hadoop_ca else '' }}"
      # With its cache in memory, each sign-in gets a new ticket from the keytab, so none has to be renewed.
      - "{{ 'Environment=KRB5_CLIENT_KTNAME=/etc/mronline/master/keytab KRB5CCNAME=MEMORY:master' if mronline_keytab else '' }}"
    mronline_master_lines: [StateDirectory=mronline/master, StateDirectoryMode=0700, UMask=0077, ProtectProc=invisible]
    mronline_service:
      name: master
      description: mronline master
      command: "{{ mronline_master_command + mronline_master_optional_flags | select | list + mronline_master_flags }}"
      versions:
        - "{{ mronline_release.id }}"
        - "{{ mronline_node_version }}"
        - "{{ mronline_cli_binding.checksum | default('') }}"
        - "{{ mronline_cli_hadoop_ca.checksum | default('') }}"
      credentials:
        ca.pem: ca.pem
        cert.pem: master/cert.pem
        key.pem: master/key.pem
        nats-password: nats-master-password
        tokens: tokens
      keytab: "{{ mronline_keytab }}"
      unit_lines: "{{ mronline_master_lines + mronline_master_optional_lines | select | list }}"

- name: Wait until the master is connected to NATS (if it is not, see journalctl -u mronline-master)
  ansible.builtin.uri:
    url: "{{ mronline_url }}/healthz"
    ca_path: /etc/mronline/ca.pem
    use_proxy: false
  register: mronline_master_health
  until: mronline_master_health.json.broadcasting | default(false)
  retries: "{{ mronline_health_seconds | int // 2 }}"
  delay: 2
  when: not ansible_check_mode

# A ResourceManager that is down gives no status, and stops nothing.
- name: Check that the ResourceManager takes the keytab (if not, check its principal and keys, /etc/krb5.conf and the clock)
  vars:
    mronline_master_curl: [curl, --disable, --noproxy, "*", --silent, --max-time, "10", --negotiate, --user, ":"]
    mronline_master_trust: "{{ ['--cacert', mronline_hadoop_ca_file] if mronline_hadoop_ca else [] }}"
    mronline_master_request:
      - --output
      - /dev/null
      - --write-out
      - "%{http_code}"
      - "{{ item | urlsplit('scheme') }}://{{ item | urlsplit('netloc') }}/ws/v1/cluster/info"
  ansible.builtin.command:
    argv: "{{ mronline_master_curl + mronline_master_trust + mronline_master_request }}"
  environment:
    KRB5_CLIENT_KTNAME: /etc/mronline/master/keytab
    KRB5CCNAME: MEMORY:playbook
  loop: "{{ [mronline_resource_managers] | flatten }}"
  register: mronline_master_sign_in
  changed_when: false
  failed_when: mronline_master_sign_in.stdout == '401'
  when: mronline_keytab | length > 0 and not ansible_check_mode
