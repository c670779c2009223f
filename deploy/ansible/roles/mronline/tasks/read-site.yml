---
- name: Read the site's files
  ansible.builtin.slurp:
    src: "{{ mronline_hadoop_conf_dir }}/{{ item }}"
  loop: [mapred-site.xml, yarn-site.xml]
  register: mronline_site_files
  failed_when: false
  # They may hold passwords.
  no_log: true
