---
# Installs or upgrades. It changes no job and restarts nothing of Hadoop's.
- name: Prepare on the control machine
  hosts: mronline_master:mronline_nodes:mronline_clients
  gather_facts: false
  any_errors_fatal: true
  roles:
    - mronline
    - mronline_credentials
  tasks:
    - name: Pack the release # noqa: run-once[task]
      ansible.builtin.command:
        argv:
          - node
          - "{{ mronline_package_dir }}/dist/deploy/pack-release.js"
      delegate_to: localhost
      become: false
      run_once: true
      # It writes only to the control machine's cache.
      check_mode: false
      changed_when: false
      register: mronline_packed

- name: Check the hosts that get the command, before any host is changed
  hosts: mronline_master:mronline_clients
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - mronline
    - mronline_preflight

- name: Install NATS and the master
  hosts: mronline_master
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - mronline
    - mronline_cli
    - mronline_nats
    - mronline_master

- name: Install the hook and the agent, on one node first and then in batches
  hosts: mronline_nodes
  gather_facts: false
  become: true
  serial: [1, "{{ mronline_batch | default('25%') }}"]
  max_fail_percentage: "{{ mronline_max_fail_percent | default(0) }}"
  roles:
    - mronline
    - mronline_hook
    - mronline_agent

- name: Install the command where jobs are submitted
  hosts: mronline_clients:!mronline_master
  gather_facts: false
  become: true
  roles:
    - mronline
    - mronline_cli
