---
- name: Refuse a file with no line to insert before
  ansible.builtin.assert:
    that: mronline_site_texts[item] | default('') is search('(?m)^[ \\t]*</configuration>')
    fail_msg: "{{ mronline_hadoop_conf_dir }}/{{ item }} must exist, and have its </configuration> on a line of its own."
    quiet: true
  loop: "{{ mronline_site_targets }}"

# The command reads the site without our blocks, which hide the site's own values and may be an older release's.
# The folder for that lies beside the real one, so that relative includes still resolve.
- name: Ask for the properties, which add to this site's own values
  ansible.builtin.shell: |
    set -e
    site=$(realpath {{ mronline_hadoop_conf_dir | quote }})
    export HADOOP_CONF_DIR="$site"
    {% if mronline_marked_files %}
    HADOOP_CONF_DIR=$(mktemp -d "$site.without-mronline.XXXXXX")
    trap 'rm -rf "$HADOOP_CONF_DIR"' EXIT
    ln -s "$site"/* "$HADOOP_CONF_DIR"
    for name in {{ mronline_marked_files | join(' ') }}; do
      rm "$HADOOP_CONF_DIR/$name"
      LC_ALL=C sed '/<!-- BEGIN mronline: /,/<!-- END mronline: /s/.*//' "$site/$name" >"$HADOOP_CONF_DIR/$name"
    done
    {% endif %}
    [ -x /usr/local/bin/mronline ] || { echo 'mronline is not installed here: run install.yml first.' >&2; exit 2; }
    /usr/local/bin/mronline run --print xml --mode {{ mronline_site_wanted_mode | quote }}
  register: mronline_site_printed
  check_mode: false
  changed_when: false
  failed_when: false

# A final mronline.mode is only a warning to the command, but would put another mode in force than was asked for.
- name: Refuse a site that has made one of the properties final
  ansible.builtin.assert:
    that:
      - mronline_site_printed.rc == 0
      - mronline_site_printed.stderr | length == 0
    fail_msg: "{{ mronline_site_printed.stderr | regex_replace('[.]without-mronline[.][A-Za-z0-9]{6}', '') }}"
    quiet: true

- name: Put the properties at the end of the site's files
  vars:
    # The new file replaces the old only if it is XML and the block is not within a comment.
    mronline_site_validator: >-
      import sys, xml.etree.ElementTree as xml;
      assert 'mronline.mode' in [name.text for name in xml.parse(sys.argv[1]).findall('property/name')]
  ansible.builtin.blockinfile:
    path: "{{ mronline_hadoop_conf_dir }}/{{ item }}"
    marker: "{{ mronline_site_marker }}"
    insertbefore: ^[ \t]*</configuration>
    block: "{{ mronline_site_printed.stdout_lines | select('match', ' ') | join('\n') }}"
    validate: >-
      {{ ansible_facts.discovered_interpreter_python | default(ansible_python_interpreter) | quote }}
      -c {{ mronline_site_validator | quote }} %s
  loop: "{{ mronline_site_targets }}"

# Afterwards, so that a job submitted in between finds both blocks, which work together, and never neither.
- name: Take the block out of a file that no longer needs it
  ansible.builtin.blockinfile:
    path: "{{ mronline_hadoop_conf_dir }}/{{ item }}"
    marker: "{{ mronline_site_marker }}"
    state: absent
  loop: "{{ mronline_marked_files | difference(mronline_site_targets) }}"
