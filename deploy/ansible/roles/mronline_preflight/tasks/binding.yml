---
# Only the host's loader, under the Node that will run there, knows whether glibc, libstdc++, ABI and processor fit.
- name: See whether this host is to get another Node
  ansible.builtin.copy:
    src: "{{ mronline_node_source }}"
    dest: "{{ mronline_node }}"
    mode: "0755"
  check_mode: true
  diff: false
  register: mronline_preflight_node
  when: mronline_node_source | length > 0

- name: Load the binding in a folder that is removed again
  vars:
    # /tmp is often mounted noexec.
    mronline_trial_dir: /opt/mronline-trial
    mronline_sent_node: "{{ mronline_trial_dir }}/{{ mronline_node_source | basename }}"
    mronline_trial_node: "{{ mronline_sent_node if mronline_preflight_node is changed else mronline_node }}"
  check_mode: false
  block:
    - name: Send that Node
      ansible.builtin.copy:
        src: "{{ mronline_node_source }}"
        dest: "{{ mronline_trial_dir }}/"
        mode: "0755"
      diff: false
      changed_when: false
      when: mronline_preflight_node is changed # noqa: no-handler

    - name: Load the binding
      ansible.builtin.shell:
        cmd: |
          trap 'rm -rf {{ mronline_trial_dir }}' EXIT
          mkdir -p {{ mronline_trial_dir }} && base64 -d >{{ mronline_trial_dir }}/better_sqlite3.node &&
            {{ mronline_trial_node | quote }} -e '
              console.log(`Node ${process.version} on ${process.arch}`);
              try {
                process.dlopen({ exports: {} }, process.argv[1], os.constants.dlopen.RTLD_NOW);
              } catch (error) {
                console.error(error.message);
                process.exit(1);
              }' {{ mronline_trial_dir }}/better_sqlite3.node
        stdin: "{{ lookup('ansible.builtin.pipe', 'base64 -w 0 ' ~ mronline_binding | quote) }}"
      register: mronline_preflight_trial
      changed_when: false
      failed_when: false
      # With -vvv, Ansible would print the whole binding.
      no_log: true

- name: Refuse a host whose Node is too old or does not run
  ansible.builtin.assert:
    that: (mronline_preflight_trial.stdout | regex_findall('v([0-9.]+)') + ['0']) | first is version('20.19', '>=')
    fail_msg: >-
      {{ inventory_hostname }} needs Node 20.19 or later ({{ mronline_preflight_trial.stdout or mronline_preflight_trial.stderr }}).
      No host has been changed. Install it there, set mronline_node to its path,
      or set mronline_node_source to a copy on the control machine that is built for that system.
    quiet: true

- name: Refuse a binding that does not load
  ansible.builtin.assert:
    that: mronline_preflight_trial.rc == 0
    fail_msg: >-
      {{ inventory_hostname }} cannot load SQLite's binding {{ mronline_binding }}
      under {{ mronline_preflight_trial.stdout }} ({{ mronline_preflight_trial.stderr }}). No host has been changed.
      On a machine with that host's system and Node, run
      "npm_config_build_from_source=true npm install better-sqlite3@{{ mronline_release.sqlite.version }}",
      copy node_modules/better-sqlite3/build/Release/better_sqlite3.node to the control machine,
      and set mronline_sqlite_binding to that copy for {{ inventory_hostname }}.
    quiet: true
