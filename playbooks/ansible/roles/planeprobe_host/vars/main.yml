planeprobe_keys: >-
  {{ lookup('file', planeprobe_key_path).splitlines() | map('trim') | reject('match', '#|$') | list }}
# Ansible would look for a relative path beside the role, and not where the command was typed.
planeprobe_key_path: "{{ [lookup('env', 'PWD'), planeprobe_public_key_file | expanduser] | path_join }}"

# As in the forced command. Debian keeps sudo-rs in the last folder.
planeprobe_sudo_path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/lib/cargo/bin

planeprobe_is_bastion: "{{ inventory_hostname == 'bastion' }}"
planeprobe_command: "{{ '/bin/false' if planeprobe_is_bastion else '/usr/local/sbin/planeprobe-host' }}"

# A bastion forwards to the hosts' SSH, a master to etcd's metrics, and a worker to nothing.
planeprobe_forwards: >-
  {{ planeprobe_inventory_addresses.ssh if planeprobe_is_bastion
  else ['127.0.0.1:' ~ planeprobe_metrics_port] if inventory_hostname in planeprobe_inventory_addresses.masters
  else [] }}
