world: moor
level: harbor.kehai
