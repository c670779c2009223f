---
# Name each host as YARN names it: the names go into the certificates.
all:
  vars:
    mronline_resource_managers: [http://rm1.example.com:8088]
    mronline_history_server: http://rm1.example.com:19888
    # The account that containers run as. Leave it out where they run as their job's user.
    mronline_container_users: [yarn]
    # For web servers that want Kerberos, and for HTTPS under a private authority.
    # mronline_keytab: "{{ inventory_dir }}/credentials/mronline.keytab"
    # mronline_hadoop_ca: /etc/pki/hadoop/ca.pem
    # Programs to copy from this machine, for hosts that lack them.
    # mronline_node_source: /usr/bin/node
    # mronline_nats_server_source: /usr/sbin/nats-server
  children:
    # One host, which also runs NATS.
    mronline_master:
      hosts:
        rm1.example.com:
    # Every host with a NodeManager.
    mronline_nodes:
      hosts:
        worker[01:20].example.com:
    # Where jobs are submitted.
    mronline_clients:
      hosts:
        gateway1.example.com:
