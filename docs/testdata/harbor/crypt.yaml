world: crypt
level: harbor.kehai
