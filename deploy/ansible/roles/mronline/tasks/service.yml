---
# Runs mronline_service under systemd, as a user of its own, with its files in /etc/mronline/NAME.
- name: Run mronline-{{ mronline_service.name }}
  vars:
    mronline_account: mronline-{{ mronline_service.name }}
    mronline_etc: /etc/mronline/{{ mronline_service.name }}
    mronline_unit: "{{ lookup('ansible.builtin.template', 'mronline.service.j2') }}"
    # In check mode, credentials that are still to be made are missing.
    mronline_contents: >-
      {%- set all = namespace(files=mronline_service.files | default({})) -%}
      {%- for name, source in mronline_service.credentials.items() -%}
      {%- set text = lookup('ansible.builtin.file', mronline_credentials_dir ~ '/' ~ source,
        rstrip=false, errors='ignore' if ansible_check_mode else 'strict') -%}
      {%- set all.files = all.files | combine({name: text or ''}) -%}
      {%- endfor -%}
      {{ all.files }}
    mronline_unit_path: /etc/systemd/system/{{ mronline_account }}.service
    mronline_has_keytab: "{{ mronline_service.keytab | default('') | length > 0 }}"
    mronline_fingerprint: >-
      {{ [mronline_service.versions, mronline_unit, mronline_contents, mronline_keytab_copy.checksum | default('')]
        | to_json | hash('sha256') }}
    mronline_is_current: >-
      {{ mronline_etc ~ '/started root:root 600 ' ~ mronline_fingerprint | hash('sha256') in mronline_found.stdout_lines }}
  block:
    # One look, in place of a round trip for each file that is already right.
    - name: List the files of {{ mronline_account }}
      ansible.builtin.shell: |
        for file in /etc/mronline {{ mronline_etc }} {{ mronline_etc }}/* {{ mronline_unit_path }}; do
          [ -e "$file" ] || continue
          digest=$([ -d "$file" ] || sha256sum <"$file")
          echo $(stat --format '%n %U:%G %a' "$file") ${digest%% *}
        done
        id -gn {{ mronline_account }} || true
      register: mronline_found
      check_mode: false
      changed_when: false
      no_log: true

    - name: Add the account {{ mronline_account }}
      when: mronline_account not in mronline_found.stdout_lines
      block:
        - name: Add the group {{ mronline_account }}
          ansible.builtin.group:
            name: "{{ mronline_account }}"
            system: true

        - name: Add the user {{ mronline_account }}
          ansible.builtin.user:
            name: "{{ mronline_account }}"
            group: "{{ mronline_account }}"
            system: true
            home: /nonexistent
            create_home: false
            shell: /usr/sbin/nologin

    - name: Make {{ mronline_etc }}
      ansible.builtin.file:
        path: "{{ item.path }}"
        state: directory
        owner: root
        group: "{{ item.group }}"
        mode: "0{{ item.mode }}"
      loop:
        - { path: /etc/mronline, group: root, mode: "755" }
        - { path: "{{ mronline_etc }}", group: "{{ mronline_account }}", mode: "750" }
      when: item.path ~ ' root:' ~ item.group ~ ' ' ~ item.mode not in mronline_found.stdout_lines

    - name: Write the credentials
      ansible.builtin.copy:
        content: "{{ mronline_contents[item] }}"
        dest: "{{ mronline_etc }}/{{ item }}"
        owner: root
        group: "{{ mronline_account }}"
        mode: "0640"
      loop: "{{ mronline_contents | list }}"
      when: >-
        mronline_etc ~ '/' ~ item ~ ' root:' ~ mronline_account ~ ' 640 ' ~ mronline_contents[item] | hash('sha256')
        not in mronline_found.stdout_lines
      diff: false
      no_log: true

    - name: Write the keytab
      ansible.builtin.copy:
        src: "{{ mronline_service.keytab }}"
        dest: "{{ mronline_etc }}/keytab"
        owner: root
        group: "{{ mronline_account }}"
        mode: "0640"
      register: mronline_keytab_copy
      when: mronline_has_keytab | bool
      diff: false
      no_log: true

    - name: Remove a keytab that the inventory no longer names
      ansible.builtin.file:
        path: "{{ mronline_etc }}/keytab"
        state: absent
      when: not mronline_has_keytab | bool and mronline_etc ~ '/keytab ' in mronline_found.stdout

    - name: Write the unit
      ansible.builtin.copy:
        content: "{{ mronline_unit }}"
        dest: "{{ mronline_unit_path }}"
        mode: "0644"
      register: mronline_unit_file
      when: mronline_unit_path ~ ' root:root 644 ' ~ mronline_unit | hash('sha256') not in mronline_found.stdout_lines

    # A handler would be forgotten by a run that is cut short, and the next run would leave the old process up.
    - name: Start the service, or restart it if anything is new
      ansible.builtin.systemd_service:
        name: "{{ mronline_account }}"
        state: "{{ 'started' if mronline_is_current | bool else 'restarted' }}"
        enabled: true
        daemon_reload: "{{ not mronline_is_current | bool or mronline_unit_file is changed }}"
      # Check mode has not written the unit.
      when: not (ansible_check_mode and mronline_unit_file is changed)

    - name: Record what it was started with
      ansible.builtin.copy:
        content: "{{ mronline_fingerprint }}"
        dest: "{{ mronline_etc }}/started"
        owner: root
        group: root
        mode: "0600"
      when: not mronline_is_current | bool
