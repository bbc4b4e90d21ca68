package msg

import "strconv"

// Subjects names one world's NATS subjects, or one instance's. A world's is its
// name, which must pass ValidName.
type Subjects string

// A QueryType is the last token of a query's subject.
type QueryType string

// The query types.
const (
	QuerySample    QueryType = "sample"
	QueryPath      QueryType = "path"
	QueryBest      QueryType = "best"
	QueryRelease   QueryType = "release"
	QueryExplain   QueryType = "explain"
	QueryLinks     QueryType = "links"
	QueryNearest   QueryType = "nearest"
	QueryRay       QueryType = "ray"
	QuerySlide     QueryType = "slide"
	QueryRandom    QueryType = "random"
	QueryNearby    QueryType = "nearby"
	QueryLevel     QueryType = "level"
	QueryAgents    QueryType = "agents"
	QueryObstacles QueryType = "obstacles"
	QueryPatches   QueryType = "patches"
	QueryWatch     QueryType = "watch"
	QueryEvents    QueryType = "events"
	QueryFrame     QueryType = "frame"
	QueryStatus    QueryType = "status"
)

func (s Subjects) of(rest string) string { return "kehai." + string(s) + "." + rest }

// Instance returns the subjects of one of a world's instances. Its replies go to the world's Replies.
func (s Subjects) Instance(id string) Subjects { return s.Partition(PartitionOf(id), id) }

// Partition is Instance for a known partition, where id may be a wildcard.
func (s Subjects) Partition(partition int, id string) Subjects {
	return s + Subjects(".in."+strconv.Itoa(partition)+"."+id)
}

// Instances takes an InstancesRequest, which any of a world's coordinators answers.
func (s Subjects) Instances() string { return s.of("instances") }

// Update takes an Update, which the leading coordinator answers.
func (s Subjects) Update() string { return s.of("update") }

// Status takes a Request of one StatusQuery, which the leading coordinator
// answers. Pathfinders answer the same on Query(QueryStatus), leader or none.
func (s Subjects) Status() string { return s.of("status") }

// Query takes a Request, which one pathfinder answers with a Response.
func (s Subjects) Query(t QueryType) string { return s.of("query." + string(t)) }

// Events takes an EventsRequest, which the pathfinder of that Host answers. Any answers on Query(QueryEvents).
func (s Subjects) Events(host string) string { return s.Query(QueryEvents) + "-" + host }

// Frame takes a Request for a later page of a frame, which the pathfinder of that Host answers.
func (s Subjects) Frame(host string) string { return s.Query(QueryFrame) + "-" + host }

// Ticks carries a TickReport for every committed tick.
func (s Subjects) Ticks() string { return s.of("ticks") }

// Replies is the prefix of the world's reply subjects.
func (s Subjects) Replies() string { return s.of("reply") }

// Internal is the prefix of the subjects that only the services use.
func (s Subjects) Internal() string { return s.of("internal") }
