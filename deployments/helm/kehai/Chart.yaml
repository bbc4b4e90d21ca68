apiVersion: v2
name: kehai
description: One Kehai world, with its coordinators, propagators and pathfinders.
type: application
version: 0.1.0
kubeVersion: ">=1.27.0-0"
