---
- name: Check the files that the inventory names on the control machine
  vars:
    mronline_named_files:
      mronline_keytab: "{{ mronline_keytab if inventory_hostname == mronline_master_host else '' }}"
      mronline_hadoop_ca: "{{ mronline_hadoop_ca }}"
      mronline_sqlite_binding: "{{ mronline_binding }}"
  ansible.builtin.assert:
    that: item.value is abs and item.value is file
    fail_msg: "{{ item.key }} must be the absolute path of a file on the control machine, and {{ item.value }} is not."
    quiet: true
  loop: "{{ mronline_named_files | dict2items | selectattr('value') | list }}"

- name: Check that the master can sign in with Kerberos
  when: inventory_hostname == mronline_master_host and mronline_keytab | length > 0
  block:
    - name: Ask what curl can do # noqa: command-instead-of-module
      ansible.builtin.command: curl --version
      register: mronline_preflight_curl
      check_mode: false
      changed_when: false
      failed_when: false

    - name: Refuse a master whose curl cannot
      ansible.builtin.assert:
        that: mronline_preflight_curl.stdout | default('') is search('SPNEGO')
        fail_msg: "{{ inventory_hostname }} needs a curl with SPNEGO to use mronline_keytab. Install the system's full curl."
        quiet: true

- name: Try SQLite's binding
  ansible.builtin.import_tasks: binding.yml
