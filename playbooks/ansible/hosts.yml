# Makes an account whose key can run planeprobe's host verbs and nothing else. A kubespray inventory works as it is:
#   ansible-playbook -i inventory.ini playbooks/ansible/hosts.yml -e planeprobe_public_key_file=id_ed25519.pub
# roles/planeprobe_host/defaults/main.yml lists the variables.
- name: Prepare the hosts for planeprobe
  hosts: "{{ planeprobe_hosts | default('all') }}"
  become: true
  # The role gathers them, since its defaults hold the way through a bastion.
  gather_facts: false
  roles: [planeprobe_host]
