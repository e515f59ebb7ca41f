- name: Reload sshd
  # Debian calls the unit ssh. One that a socket starts may not be running, and reads its config when it does.
  ansible.builtin.shell: |
    if [ -d /run/systemd/system ]; then
      systemctl try-reload-or-restart sshd.service || systemctl try-reload-or-restart ssh.service
    else
      kill -HUP "$(cat /run/sshd.pid)"
    fi
