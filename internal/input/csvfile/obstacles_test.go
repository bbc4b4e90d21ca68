package csvfile

import (
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	obstacleHeader = "name,min_x,min_y,min_z,max_x,max_y,max_z"
	obstacleRows   = ",yaw,round,blocks,ttl\ncrate,1,2,3,4,5,6.5,-30,,,\n7,0,0,0,1,1,1,,yes,Sight + Walk,1.5s\n"
)

func TestObstacleHeaders(t *testing.T) {
	want := []msg.ObstacleChange{
		{Name: "crate", Min: &msg.Point{1, 2, 3}, Max: &msg.Point{4, 5, 6.5}, Yaw: -30, Blocks: msg.BlocksWalk},
		{Name: "7", Min: &msg.Point{}, Max: &msg.Point{1, 1, 1}, Round: true, Lease: msg.Lease{TTLMS: 1500}},
	}
	for _, header := range []string{
		obstacleHeader, "id,minx,miny,minz,maxx,maxy,maxz", "ID,Min X,Min Y,Min Z,Max.X,Max.Y,Max.Z", "name,x0,y0,z0,x1,y1,z1",
		"name,x1,y1,z1,x2,y2,z2", "name,x_min,y_min,z_min,xmax,ymax,zmax", "#id,sx,sy,sz,ex,ey,ez",
	} {
		got, lines, err := Obstacles(write(t, header+obstacleRows), msg.ObstacleChange{Blocks: msg.BlocksWalk}, func(w string) { t.Error(w) })
		testenv.Check(t, err)
		testenv.Equal(t, got, want)
		testenv.Equal(t, lines, []int{2, 3})
	}
}

func TestObstacleRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"max_y", "top", `a.csv:1: the header has no column "max_y"`},
		{"min_x,min_y,min_z,max_x,max_y,max_z", "x1,y1,z1,a,b,c", `no column "max_x"`},
		{"name,", "id,ID,", `"name" twice`},
		{"crate", "7", `a.csv:3: column name: "7" is also at line 2`},
		{"1.5s", "1.5", "a.csv:3: column ttl: \"1.5\" is not a time to live; give one with its unit"},
		{"1.5s", "-1s", "column ttl"},
		{"Sight + Walk", "site", `column blocks: unknown thing to block "site": did you mean "sight"?`},
		{"Sight + Walk", "[]", "names nothing to block"},
		{"yes", "oval", "column round"},
	} {
		_, _, err := Obstacles(write(t, strings.Replace(obstacleHeader+obstacleRows, c[0], c[1], 1)), msg.ObstacleChange{}, nil)
		testenv.ErrorHas(t, err, c[2])
	}
}

func TestPointsMayHaveNames(t *testing.T) {
	for text, name := range map[string]string{"x,y,z\n1,2,3": "", "id,x,y,z\n9,1,2,3": "9", "id,x,y,z,name\n9,1,2,3,inn": "inn"} {
		testenv.Equal(t, testenv.Must(Points(write(t, text), nil))(t), []Point{{name, msg.Point{1, 2, 3}, 2}})
	}
}
