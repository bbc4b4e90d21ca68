package conformance

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The faults that befall single requests.
const (
	refuse      = "refuse"
	hold        = "hold"
	loseRequest = "lose_request"
	loseReply   = "lose_reply"
)

// A rule is a fault that waits for the next requests of one operation or type of query.
type rule struct {
	fault, of string
	code      msg.Code
	times     int
}

// A proxy stands between a driver and NATS. It can cut them apart, and lose or refuse requests.
type proxy struct {
	listener net.Listener
	upstream string
	conn     *nats.Conn // on which it sends refusals

	mu    sync.Mutex
	links []net.Conn
	cut   bool
	rules []rule
	// bye is the update that ends the last session in which rows were sent, and byeSubject where it goes.
	bye        msg.Update
	byeSubject string
}

func startProxy(upstream string, conn *nats.Conn) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{listener: listener, upstream: upstream, conn: conn}
	go func() {
		for link, err := listener.Accept(); err == nil; link, err = listener.Accept() {
			go p.serve(link)
		}
	}()
	return p, nil
}

func (p *proxy) url() string { return "nats://" + p.listener.Addr().String() }

func (p *proxy) close() {
	p.listener.Close()
	p.setCut(true)
}

// setCut breaks every connection, and says whether to break those that come later.
func (p *proxy) setCut(cut bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, link := range p.links {
		link.Close()
	}
	p.cut, p.links = cut, nil
}

func (p *proxy) admit(link net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.cut {
		p.links = append(p.links, link)
	}
	return !p.cut
}

func (p *proxy) add(r rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, r)
}

// checkSpent fails if a fault never came about, since its case has then shown nothing.
func (p *proxy) checkSpent() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.rules) > 0 {
		return fmt.Errorf("no request met the faults %+v", p.rules)
	}
	return nil
}

func (p *proxy) goodbye() (subject string, bye msg.Update) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byeSubject, p.bye
}

func (p *proxy) serve(link net.Conn) {
	defer link.Close()
	if !p.admit(link) {
		return
	}
	server, err := net.Dial("tcp", p.upstream)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(link, server) // until either end closes
		link.Close()
	}()
	for in := bufio.NewReader(link); err == nil; {
		err = p.forward(server, in)
	}
}

// forward passes on one command of NATS's protocol. A request is "PUB subject reply size", and then its payload.
func (p *proxy) forward(server io.Writer, in *bufio.Reader) error {
	line, err := in.ReadString('\n')
	if err != nil {
		return err
	}
	var payload []byte
	if words := strings.Fields(line); len(words) == 4 && words[0] == "PUB" {
		size, err := strconv.Atoi(words[3])
		if err != nil {
			return err
		}
		payload = make([]byte, size+len("\r\n"))
		if _, err := io.ReadFull(in, payload); err != nil {
			return err
		}
		switch r, tick := p.meet(words[1], payload[:size]); r.fault {
		case loseRequest:
			return nil
		case loseReply:
			line = strings.Replace(line, words[2], nats.NewInbox(), 1)
		case refuse, hold:
			why := msg.Errorf(r.code, "the case refuses it")
			if r.fault == hold {
				why = &msg.Error{Code: msg.CodeUnavailable, Message: "the case holds it", Held: true}
			}
			refusal, err := msg.Encode(msg.UpdateReply{V: msg.Version, Tick: tick, Error: why})
			if err != nil {
				return err
			}
			return p.conn.Publish(words[2], refusal)
		}
	}
	_, err = (&net.Buffers{[]byte(line), payload}).WriteTo(server)
	return err
}

// meet returns the rule that a request meets, if any, and its tick if it is an update.
func (p *proxy) meet(subject string, payload []byte) (met rule, tick msg.Tick) {
	p.mu.Lock()
	defer p.mu.Unlock()
	of, _, _ := strings.Cut(subject[strings.LastIndex(subject, ".")+1:], "-")
	var u msg.Update
	if of == "update" && msg.Decode(payload, &u) == nil {
		if of = string(u.Op); u.Session != 0 && u.Seq != 0 {
			p.byeSubject, p.bye = subject, msg.Update{V: msg.Version, Op: msg.OpBye, Owner: u.Owner, Session: u.Session}
		}
	}
	if i := slices.IndexFunc(p.rules, func(r rule) bool { return r.of == of }); i >= 0 {
		met = p.rules[i]
		if p.rules[i].times--; met.times == 1 {
			p.rules = slices.Delete(p.rules, i, i+1)
		}
	}
	return met, u.Tick
}
