---
- name: Undo enable.yml
  hosts: mronline_clients
  gather_facts: false
  become: true
  roles:
    - mronline
  tasks:
    - name: Look for the properties
      ansible.builtin.import_role:
        name: mronline
        tasks_from: read-site

    - name: Take the properties out
      ansible.builtin.blockinfile:
        path: "{{ mronline_hadoop_conf_dir }}/{{ item }}"
        marker: "{{ mronline_site_marker }}"
        state: absent
      loop: "{{ mronline_marked_files }}"
