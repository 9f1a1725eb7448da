package pool

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"tcserve/chat"
)

// A stay is one period that a model spends in memory, from the request that asks for it.
type stay struct {
	member *member
	ready  chan struct{} // Closed once engine or err is set.
	engine Engine        // Nil again once it is unloaded.
	err    error
	failed time.Time
	share  float64

	users    int
	lastUse  time.Time
	unwanted bool          // A client has asked for its end, and no request has come since.
	vacated  chan struct{} // Gets a signal whenever users falls to zero.
	timer    *time.Timer   // Fires after the idle time.
}

// acquire returns the engine of a model, which stays until release is called.
func (p *Pool) acquire(ctx context.Context, name string) (engine Engine, release func(), err error) {
	m, err := p.route(name)
	if err != nil {
		return nil, nil, err
	}
	s, err := p.enter(m)
	if err != nil {
		return nil, nil, err
	}
	select {
	case <-s.ready:
		err = s.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	p.mu.Lock()
	engine = s.engine
	p.mu.Unlock()
	if err != nil || engine == nil {
		p.leave(s)
		return nil, nil, cmp.Or[error](err, errClosed)
	}
	return engine, func() { p.leave(s) }, nil
}

func (p *Pool) enter(m *member) (*stay, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.stay == nil || m.stay.err != nil && time.Since(m.stay.failed) >= retryPause {
		m.stay = &stay{member: m, ready: make(chan struct{}), vacated: make(chan struct{}, 1)}
		go p.load(m.stay)
	}
	if m.stay.users == maxRequests {
		return nil, errFull
	}
	m.stay.users, m.stay.unwanted = m.stay.users+1, false
	return m.stay, nil
}

func (p *Pool) leave(s *stay) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.users, s.lastUse = s.users-1, time.Now()
	if s.users > 0 {
		return
	}
	select {
	case s.vacated <- struct{}{}:
	default:
	}
	switch {
	case s.unwanted:
		go p.unloadIfIdle(s)
	case s.timer != nil:
		s.timer.Reset(p.idle)
	case p.idle > 0:
		s.timer = time.AfterFunc(p.idle, func() { p.unloadIfIdle(s) })
	}
}

// beginChange waits until no other model is being loaded or unloaded.
func (p *Pool) beginChange() (end func()) {
	p.changing <- struct{}{}
	return func() { <-p.changing }
}

// load goes on even if those who asked have left, or an impatient client would never be served.
func (p *Pool) load(s *stay) {
	defer p.beginChange()()
	defer close(s.ready)

	var engine Engine
	err := p.life.Err()
	if err == nil {
		err = chat.Contain(func() (err error) {
			engine, err = s.member.Open(p.life, func(share float64) error { return p.reserve(s, share) })
			return err
		})
	}
	if err != nil && p.life.Err() != nil {
		err = errClosed
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if s.err = err; err != nil {
		if s.failed = time.Now(); p.started.Load() && !errors.Is(err, errClosed) {
			slog.Error("a model could not be loaded", "model", s.member.Listing.Name, "error", err)
		}
		return
	}
	s.engine, p.loaded = engine, append(p.loaded, s)
	s.member.held, s.member.known = s, engine.Models()[0]
	s.member.known.Loaded = false
}

// reserve unloads models until a newcomer's share is free, or it is alone.
func (p *Pool) reserve(newcomer *stay, share float64) error {
	newcomer.share = share
	for len(p.loaded) > 0 {
		taken := share
		for _, s := range p.loaded {
			taken += s.share
		}
		if taken <= 1 {
			break
		}
		s := p.dismissLeastUsed()
		if err := p.awaitVacancy(s); err != nil {
			return err
		}
		p.unload(s, "to make room for "+newcomer.member.Listing.Name)
	}
	return nil
}

// dismissLeastUsed closes a model to new requests: one that has none now, if there is one.
func (p *Pool) dismissLeastUsed() *stay {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := slices.MinFunc(p.loaded, func(a, b *stay) int {
		return cmp.Or(min(a.users, 1)-min(b.users, 1), a.lastUse.Compare(b.lastUse))
	})
	s.member.stay = nil
	return s
}

func (p *Pool) awaitVacancy(s *stay) error {
	for {
		p.mu.Lock()
		users := s.users
		p.mu.Unlock()
		if users == 0 {
			return nil
		}
		select {
		case <-s.vacated:
		case <-p.life.Done():
			return errClosed
		}
	}
}

func (p *Pool) unloadIfIdle(s *stay) {
	defer p.beginChange()()
	p.mu.Lock()
	idle := s.member.stay == s && s.engine != nil && s.users == 0 && (s.unwanted || p.idle > 0 && time.Since(s.lastUse) >= p.idle)
	if idle {
		s.member.stay = nil
	}
	p.mu.Unlock()
	if idle {
		p.unload(s, "idle")
	}
}

func (p *Pool) unload(s *stay, reason string) {
	p.loaded = slices.DeleteFunc(p.loaded, func(other *stay) bool { return other == s })
	s.engine.Close()
	p.mu.Lock()
	s.engine, s.member.held = nil, nil
	p.mu.Unlock()
	debug.FreeOSMemory() // The prompt cache is on the Go heap.
	slog.Info("unloaded", "model", s.member.Listing.Name, "reason", reason)
}
