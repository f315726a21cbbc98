package tui

import (
	"fmt"
	"slices"
	"strings"
)

const (
	defaultWidth, defaultHeight = 80, 24
	// proseWidth is the longest line that is still easy to read.
	proseWidth = 100
	// roomForTabs is the height below which the body needs their row more.
	roomForTabs = 14
)

func (m *model) View() string {
	t := m.theme
	top := m.header()
	if m.height >= roomForTabs {
		top = append(top, m.tabs())
	}
	status := m.statusLines()
	room := max(m.height-len(top)-len(status)-1, 0)
	body := append(m.body(room), make([]string, room)...)[:room]
	// The footer comes after the body, whose layout decides whether it scrolls.
	lines := slices.Concat(top, body, status, []string{footer(t, m.actions(), m.width)})
	lines = lines[:min(len(lines), m.height)]
	for i, line := range lines {
		lines[i] = t.clip(line, m.width)
	}
	return strings.Join(lines, "\n")
}

func (m *model) body(height int) []string {
	switch {
	case height <= frameHeight || m.width < 16:
		return []string{"Too small"}
	case m.askingToStop:
		return m.viewStop(height)
	case m.help != nil:
		return m.viewHelp(height)
	case m.atDialog:
		return m.dialog().view(m.theme, m.width, height, m.now())
	}
	return m.views[m.view].view(m.theme, m.width, height)
}

func (m *model) tabs() string {
	t := m.theme
	tab := func(tone tone, name string, current bool) string {
		if current {
			return t.invert(max(tone, strong), "["+name+"]")
		}
		return t.paint(tone, " "+name+" ")
	}
	var tabs []string
	for i, v := range m.views {
		tabs = append(tabs, tab(normal, fmt.Sprintf("%d %s", i+1, v.name()), i == m.view && !m.atDialog))
	}
	if d := m.dialog(); d != nil {
		tabs = append(tabs, tab(caution, "! "+d.tab, m.atDialog))
	}
	return joined(" ", tabs...)
}
