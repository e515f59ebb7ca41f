- name: Reload sshd through systemd
  listen: Reload sshd
  # Debian calls the unit ssh. One that a socket starts may not be running, and reads its config when it does.
  ansible.builtin.shell: systemctl try-reload-or-restart sshd.service || systemctl try-reload-or-restart ssh.service
  when: ansible_facts.service_mgr == 'systemd'

- name: Reload sshd by its process ID
  listen: Reload sshd
  ansible.builtin.shell: kill -HUP "$(cat /run/sshd.pid)"
  when: ansible_facts.service_mgr != 'systemd'
