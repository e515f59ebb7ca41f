# yaml-language-server: $schema=../config.schema.json
# The files under /etc/planeprobe/secrets are the keys of the Secret planeprobe.

# Every address, IPv4 and IPv6.
listen: ':9847'
# Every pod can reach that address. People log in with the password, and Prometheus with the token.
web:
  basicAuth: { user: planeprobe, passwordFile: /etc/planeprobe/secrets/password }
  bearerTokenFile: /etc/planeprobe/secrets/token

clusters:
  - name: default
    distribution: kubeadm
    etcd:
      # Put in your own. The other members are discovered.
      endpoints: [https://192.0.2.11:2379]
      cacert: /etc/planeprobe/secrets/ca.crt
      cert: /etc/planeprobe/secrets/client.crt
      key: /etc/planeprobe/secrets/client.key
    kubernetes:
      inCluster: true
    # ssh:
    #   user: planeprobe
    #   key: /etc/planeprobe/secrets/id_ed25519
    #   knownHosts: /etc/planeprobe/secrets/known_hosts
    #   sudo: true
