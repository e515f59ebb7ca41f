- name: Check the variables
  ansible.builtin.assert:
    that:
      - planeprobe_public_key_file | length > 0
      - planeprobe_keys | length > 0
      - planeprobe_keys | reject('match', '(ssh|ecdsa)-\S+ [A-Za-z0-9+/=]+( |$)') | list | length == 0
      # The account is about to lose its shell.
      - planeprobe_user not in ['root', ansible_user | default('root')]
    fail_msg: >-
      Name a file of public keys, with -e planeprobe_public_key_file=id_ed25519.pub, and leave planeprobe_user an
      account of its own.
    quiet: true
  run_once: true

- name: Gather each host's names and addresses
  ansible.builtin.setup:
    gather_subset: ['!all', '!min', network, platform, ssh_pub_keys]

- name: List the addresses of the inventory
  ansible.builtin.set_fact:
    planeprobe_inventory_addresses: "{{ lookup('template', 'addresses.json.j2', convert_data=false) | from_json }}"
  run_once: true

- name: Create the account
  ansible.builtin.user:
    name: '{{ planeprobe_user }}'
    system: true
    home: /
    create_home: false
    # sshd runs the forced command through this shell, and may take a locked password for a locked account.
    shell: /bin/sh
    password: '*'

- name: Create the settings folder
  ansible.builtin.file:
    path: /etc/planeprobe-host
    state: directory
    owner: root
    group: root
    mode: '0755'

- name: Install the forced command
  ansible.builtin.copy:
    src: planeprobe-host
    dest: /usr/local/sbin/planeprobe-host
    owner: root
    group: root
    mode: '0755'
  when: not planeprobe_is_bastion

- name: Find out whether sudo is sudo-rs
  ansible.builtin.command: env PATH={{ planeprobe_sudo_path }} sudo -V
  register: planeprobe_sudo_version
  changed_when: false
  check_mode: false
  when: planeprobe_sudo | bool and not planeprobe_is_bastion

- name: Let the verbs that need root have it
  ansible.builtin.template:
    src: sudoers.j2
    dest: /etc/sudoers.d/planeprobe
    owner: root
    group: root
    mode: '0440'
    validate: env PATH={{ planeprobe_sudo_path }} visudo -cf %s
  when: planeprobe_sudo | bool and not planeprobe_is_bastion

- name: Take root away from the verbs
  ansible.builtin.file:
    path: /etc/sudoers.d/planeprobe
    state: absent
  when: not planeprobe_sudo | bool

- name: Install the key, and the lists of what the verbs may be pointed at
  ansible.builtin.template:
    src: '{{ item }}.j2'
    dest: /etc/planeprobe-host/{{ item }}
    owner: root
    group: root
    mode: '0644'
  loop: [allowed, authorized_keys]

# A key's own options cannot forbid listening on a Unix socket. Only this block names the key's file, so if it is
# ever removed the key stops working, and gains nothing.
- name: Confine the account in sshd
  ansible.builtin.blockinfile:
    path: /etc/ssh/sshd_config
    marker: '# {mark} planeprobe'
    block: |
      Match User {{ planeprobe_user }}
        AuthorizedKeysFile /etc/planeprobe-host/authorized_keys
        AuthenticationMethods publickey
        ForceCommand {{ planeprobe_command }}
        AllowTcpForwarding {{ 'local' if planeprobe_forwards else 'no' }}
        PermitOpen {{ planeprobe_forwards | join(' ') or 'none' }}
        AllowStreamLocalForwarding no
        AllowAgentForwarding no
        X11Forwarding no
        PermitTunnel no
        PermitTTY no
    validate: /usr/sbin/sshd -t -f %s
  notify: Reload sshd

# The keys come over Ansible's own connection, which has been verified. ssh-keyscan would trust whoever answers.
- name: Add the host's keys to planeprobe's known_hosts
  ansible.builtin.blockinfile:
    path: "{{ [lookup('env', 'PWD'), planeprobe_known_hosts_file | expanduser] | path_join }}"
    marker: '# {mark} {{ inventory_hostname }}'
    block: "{{ lookup('template', 'known_hosts.j2') }}"
    create: true
    mode: '0644'
  delegate_to: localhost
  become: false
  # An inventory's ansible_become would win over the line above.
  vars: { ansible_become: false }
  throttle: 1
  when: planeprobe_known_hosts_file | length > 0
