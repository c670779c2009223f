---
- name: Stop opting jobs in
  ansible.builtin.import_playbook: disable.yml

- name: Remove mronline
  hosts: mronline_master:mronline_nodes:mronline_clients
  gather_facts: false
  become: true
  vars:
    mronline_services: [mronline-agent, mronline-master, mronline-nats]
    mronline_found_units: "{{ mronline_found.stdout_lines | select('match', '/etc/systemd/') | list }}"
    mronline_keeps_store: "{{ '/var/lib/mronline/master' in mronline_found.stdout_lines and not mronline_remove_store | bool }}"
  roles:
    - mronline
  tasks:
    # One look, in place of a round trip for each thing that this host never had.
    - name: List what is here
      ansible.builtin.shell: |
        for name in {{ mronline_services | join(' ') }}; do
          ls -d /etc/systemd/system/$name.service
          getent passwd $name >/dev/null && echo user $name
          getent group $name >/dev/null && echo group $name
        done
        ls -d /usr/local/bin/mronline /opt/mronline /opt/mronline-trial /etc/mronline /var/lib/mronline /var/lib/mronline/*
        true
      register: mronline_found
      check_mode: false
      changed_when: false

    - name: Stop the services
      ansible.builtin.systemd_service:
        name: "{{ item | basename }}"
        state: stopped
        enabled: false
      loop: "{{ mronline_found_units }}"

    - name: Remove the units
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop: "{{ mronline_found_units }}"

    - name: Have systemd forget them
      ansible.builtin.systemd_service:
        daemon_reload: true
      when: mronline_found_units | length > 0

    - name: Give the store to root, as its owner's id may be used again
      ansible.builtin.file:
        path: /var/lib/mronline/master
        owner: root
        group: root
        recurse: true
      when: mronline_keeps_store | bool

    - name: Remove programs, credentials and working files
      ansible.builtin.file:
        path: "{{ item }}"
        state: absent
      loop:
        - /usr/local/bin/mronline
        - /opt/mronline
        - /opt/mronline-trial
        - /etc/mronline
        - "{{ '/var/lib/mronline/agent' if mronline_keeps_store | bool else '/var/lib/mronline' }}"
      when: item in mronline_found.stdout_lines
      # A diff would list every file of every release.
      diff: false

    - name: Remove the users
      ansible.builtin.user:
        name: "{{ item }}"
        state: absent
      loop: "{{ mronline_services }}"
      when: ('user ' ~ item) in mronline_found.stdout_lines

    - name: Remove the groups
      ansible.builtin.group:
        name: "{{ item }}"
        state: absent
      loop: "{{ mronline_services }}"
      when: ('group ' ~ item) in mronline_found.stdout_lines
