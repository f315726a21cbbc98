# Frozen: a config of format 1, which every later release must read.
version: 1
cases: /var/lib/firebreak/cases
operator: on-call
ticket: INC-1
agents: ["unit:research-*"]
logs: [/var/log/crewai/*.log]
expected_peers: ["192.0.2.10:443", 10.0.4.0/24]
state_dirs: [/srv/agent/state]
protect: [postgres, "path:/srv/shared"]
max_targets: 3
reversible_only: true
egress: workload
allow_egress: ["[2001:db8::10]:443"]
access: [process:bastion-agent]
project: /srv/agent
aws: {enabled: false, region: eu-west-1, instance_role: false, secret: prod/agent}
docker: {host: "unix:///run/docker.sock"}
kube: {namespace: agents, image: "busybox:1.37"}
inputs: {team: research}
