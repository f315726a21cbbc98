package tui

import (
	"fmt"

	"firebreak/internal/incident"
)

// credentialList is the secrets that the targets could read, by name.
type credentialList struct {
	*board
	rows []incident.Credential
	// exposed holds the fingerprints that a confirmed target could read.
	exposed map[string]bool
}

// readable stands in for "exposed" while no target that holds it is confirmed.
const readable = "readable"

var credentialMeanings = map[string]string{
	readable:                  "A workload could read it, but none that is confirmed.",
	string(incident.Exposed):  "A confirmed target could read it. Treat it as stolen.",
	string(incident.Revoked):  "The service says that it is revoked; no refusal was seen.",
	string(incident.Dead):     "It was tried, and refused.",
	string(incident.Attested): "A person said that it is dealt with.",
}

func (l *credentialList) reload() {
	l.rows, l.exposed = l.Credentials.All(), map[string]bool{}
	for _, c := range l.ExposedCredentials() {
		l.exposed[c.Fingerprint] = true
	}
}

func (l *credentialList) name() string    { return fmt.Sprintf("Credentials (%d)", len(l.rows)) }
func (l *credentialList) size() int       { return len(l.rows) }
func (l *credentialList) id(i int) string { return "credential " + l.rows[i].Fingerprint }
func (l *credentialList) lead() int       { return 0 }
func (l *credentialList) empty() string   { return "No credential has been found." }

func (l *credentialList) listWidth(screen int) int { return halfIfWide(screen) }

func (l *credentialList) mark(c incident.Credential) mark {
	if c.State == incident.Exposed && !l.exposed[c.Fingerprint] {
		return mark{normal, readable}
	}
	return markOf(credentialTones, c.State)
}

func (l *credentialList) row(t *theme, i, width int) (mark, string) {
	c := l.rows[i]
	if width < 50 {
		return l.mark(c), t.cut(c.Name, width)
	}
	return l.mark(c), t.cell(c.Name, width/2) + "  " + t.cut(c.Kind, width-width/2-2)
}

func (l *credentialList) detail(p *page, i int) string {
	c := l.rows[i]
	m := l.mark(c)
	p.marked(m, credentialMeanings[m.word])
	p.blank()
	p.field(strong, "Detail", c.Detail)
	p.field(strong, "Name", c.Name)
	p.field(strong, "Kind", c.Kind)
	p.field(strong, "Key id", c.KeyID)
	p.field(strong, "Found in", c.Sources...)
	for _, id := range c.Targets {
		p.field(strong, "Held by", l.targetLabel(id))
	}
	return "fingerprint " + c.Fingerprint
}
