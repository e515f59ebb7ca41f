planeprobe_user: planeprobe
# On the machine that runs Ansible. One key a line, so that an old and a new one can overlap.
planeprobe_public_key_file: ''
# On that machine too. Each host's keys are added to this file, for ssh.knownHosts. Empty: no file.
planeprobe_known_hosts_file: ''
# Addresses or ranges from which the key may log in. Empty: from anywhere.
planeprobe_from: []
# False leaves out sudoers. planeprobe then reports what it could not read.
planeprobe_sudo: true

# The one port to which the key may forward, on each master's own loopback.
planeprobe_metrics_port: '{{ etcd_metrics_port | default(2381) }}'

# What the verbs may be pointed at. planeprobe's argument must be one of these, letter for letter.
planeprobe_data_dirs:
  - "{{ etcd_data_dir | default('/var/lib/etcd') }}"
  - "{{ etcd_events_data_dir | default('/var/lib/etcd-events') }}"
  - /var/lib/rancher/rke2/server/db/etcd
  - /var/lib/rancher/k3s/server/db/etcd
planeprobe_log_paths: ['/var/log/pods/kube-system_etcd-*/etcd/*.log']
planeprobe_log_units: [etcd, etcd-events, k3s]
planeprobe_ping_addresses: '{{ planeprobe_inventory_addresses.all + planeprobe_extra_addresses }}'
planeprobe_iperf_addresses: '{{ planeprobe_inventory_addresses.masters + planeprobe_extra_addresses }}'
# iperf3 fills a link, so it is off. [5201] allows planeprobe's default port.
planeprobe_iperf_ports: []
# Addresses or names in etcd's peer URLs that neither the inventory nor the hosts' facts give.
planeprobe_extra_addresses: []

# In an inventory with none of these groups, every host counts as a master.
planeprobe_master_groups: [etcd, kube_control_plane, kube-master]

# As in kubespray, the others are reached through the host named bastion, if there is one.
ansible_ssh_common_args: >-
  {% if 'bastion' in groups['all'] and inventory_hostname != 'bastion' %}
  -o ProxyCommand="ssh -W '[%h]:%p' {{ ansible_ssh_extra_args | default('') }}
  {% if ansible_ssh_private_key_file is defined %} -i {{ ansible_ssh_private_key_file | quote }} {% endif %}
  {% if hostvars.bastion.ansible_user is defined %} -l {{ hostvars.bastion.ansible_user | quote }} {% endif %}
  -p {{ hostvars.bastion.ansible_port | default(22) }} {{ hostvars.bastion.ansible_host | default('bastion') }}"
  {% endif %}
