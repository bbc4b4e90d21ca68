package influence

import "github.com/kehai-mesh/kehai/pkg/graph"

// maxSurveyedLegs bounds the walks that are kept, to about 12 MB. Past it, no more are.
const maxSurveyedLegs = 1 << 18

// One walk from a spot measures the way to all the hidden sources there, and one survey from a source
// measures the way to all spots. Which is cheaper depends on how many spots will be read, so each source
// is charged its share of the walks from spots, and is surveyed once those come to a whole one.
type sourceSurveys struct {
	keeps    bool
	accounts map[Source]account
	surveys  []Survey // those past its length keep their memory
	legs     int
}

type account struct {
	walks  float32
	survey int32 // 1 + its index, or 0
}

// KeepWalks drops the walks that AppendWeights has kept, and says whether it is to keep any from now on.
// That suits reading many spots, but a weight can then differ in rounding by what was read before it.
func (p *Propagator) KeepWalks(keep bool) {
	s := &p.point.surveys
	s.keeps = keep
	if len(s.accounts) == 0 {
		return
	}
	clear(s.accounts)
	held := 0
	for _, survey := range s.surveys[:cap(s.surveys)] {
		held += cap(survey.legs)
	}
	if s.surveys, s.legs = s.surveys[:0], 0; held > maxSurveyedLegs {
		s.surveys = nil
	}
}

// surveyOf returns a source's survey, or nil if it has not earned one.
func (p *Propagator) surveyOf(src *Source, at graph.Spot) *Survey {
	s := &p.point.surveys
	if !s.keeps {
		return nil
	}
	a := s.accounts[*src]
	if p.level.Closed(at.Cell) != 0 || a.survey == 0 && (a.walks < 1 || s.legs > maxSurveyedLegs) {
		return nil
	}
	if a.survey == 0 {
		if len(s.surveys) == cap(s.surveys) {
			s.surveys = append(s.surveys, Survey{})
		} else {
			s.surveys = s.surveys[:len(s.surveys)+1]
		}
		a.survey = int32(len(s.surveys))
		survey, e := &s.surveys[a.survey-1], src.Emission
		p.Walker.Survey(survey, src.From, e.Range, Filter{Links: e.Links, Exclude: e.Exclude})
		s.accounts[*src], s.legs = a, s.legs+len(survey.legs)
	}
	return &s.surveys[a.survey-1]
}

// charge adds a share of a walk to a source's account.
func (s *sourceSurveys) charge(src *Source, share float32) {
	if !s.keeps {
		return
	}
	if s.accounts == nil {
		s.accounts = map[Source]account{}
	}
	a := s.accounts[*src]
	a.walks += share
	s.accounts[*src] = a
}
