---
- name: Find Node
  ansible.builtin.import_role:
    name: mronline
    tasks_from: node

- name: Make the folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop:
    - "{{ mronline_binding_file | dirname }}"
    - /etc/mronline

- name: Unpack the release
  ansible.builtin.unarchive:
    src: "{{ mronline_release.archive }}"
    dest: /opt/mronline/cli/{{ mronline_release.id }}
    # The archive's last file.
    creates: /opt/mronline/cli/{{ mronline_release.id }}/complete
  diff: false
  when: not ansible_check_mode

- name: Add SQLite's binding
  ansible.builtin.copy:
    src: "{{ mronline_binding }}"
    dest: "{{ mronline_binding_file }}"
    mode: "0755"
  diff: false
  register: mronline_cli_binding

- name: Switch the command
  ansible.builtin.import_role:
    name: mronline
    tasks_from: switch
  vars:
    mronline_releases_dir: /opt/mronline/cli
    mronline_trial: ["{{ mronline_cli_file }}", master, --help]

- name: Publish the authority's certificate
  ansible.builtin.copy:
    content: >-
      {{ lookup('ansible.builtin.file', mronline_credentials_dir ~ '/ca.pem',
        rstrip=false, errors='ignore' if ansible_check_mode else 'strict') or '' }}
    dest: /etc/mronline/ca.pem
    mode: "0644"

- name: Publish the authority of Hadoop's web servers
  ansible.builtin.copy:
    src: "{{ mronline_hadoop_ca }}"
    dest: "{{ mronline_hadoop_ca_file }}"
    mode: "0644"
  register: mronline_cli_hadoop_ca
  when: mronline_hadoop_ca | length > 0

- name: Put mronline on the path
  ansible.builtin.template:
    src: mronline.sh.j2
    dest: /usr/local/bin/mronline
    mode: "0755"
