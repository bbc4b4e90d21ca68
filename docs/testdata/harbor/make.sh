# Makes the binary files that the manual's commands name. harbor.yaml is taken from world-file.md.
kehai bake harbor.obj -o harbor.kehai --links
kehai export harbor.kehai -o harbor.navmesh
kehai export harbor.kehai -o harbor.glb
kehai export harbor.kehai -o navmesh.obj
kehai import ramp.obj -o ramp.kehai
kehai export ramp.kehai -o ramp.glb
kehai bake map.obj -o map.kehai --up z --units cm
kehai export map.kehai -o map.bin --coords unreal
