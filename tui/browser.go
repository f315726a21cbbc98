package tui

// A listing is the content of one view: rows, each with a page of detail. Only
// reload may cost more than what is on the screen.
type listing interface {
	// reload follows each batch of events.
	reload()
	name() string
	size() int
	// id names a row for good, wherever it moves. A heading has none.
	id(i int) string
	// row returns a row's state, and its clean text for this width.
	row(t *theme, i, width int) (mark, string)
	// detail describes a row, and returns the title for that.
	detail(p *page, i int) string
	// lead is the row to select until the responder picks one.
	lead() int
	// empty says why there are no rows.
	empty() string
	// listWidth is the list's share of a screen, or 0 to stand above the detail.
	listWidth(screen int) int
}

// A browser shows a listing beside or above the detail of its selected row.
type browser struct {
	listing
	cursor int
	// pinned is the id of the row that the responder picked.
	pinned string
	// zoomed gives the detail the whole screen, and the keys.
	zoomed     bool
	rows, text window
	// laid is the selected row's detail, kept until that or the width changes.
	laid  *page
	title string
}

func (b *browser) refresh() {
	b.reload()
	b.laid = nil
	for i := 0; b.pinned != "" && i < b.size(); i++ {
		if b.id(i) == b.pinned {
			b.cursor = i
			return
		}
	}
	b.follow()
}

func (b *browser) follow() {
	b.pinned, b.zoomed = "", false
	b.choose(b.lead())
}

func (b *browser) choose(i int) {
	if i != b.cursor {
		b.cursor, b.laid, b.text.top = i, nil, 0
	}
}

func (b *browser) move(by int) {
	if b.size() == 0 {
		return
	}
	i := max(min(b.cursor+by, b.size()-1), 0)
	if b.id(i) == "" {
		// A heading always has a row below it.
		if by < 0 && i > 0 {
			i--
		} else {
			i = min(i+1, b.size()-1)
		}
	}
	b.choose(i)
	b.pinned = b.id(i)
}

func (b *browser) actions(t *theme) []action {
	switch {
	case b.size() == 0:
		return nil
	case b.zoomed:
		return append(scrolling(t, &b.text, true), on("esc", "back", func() { b.zoomed = false }, "esc", "enter"))
	}
	actions := append(moving(t, "move", b.rows.height, true, b.move),
		on("enter", "open", func() { b.move(0); b.zoomed = true }, "enter"))
	if _, follows := b.listing.(*stepList); follows && b.pinned != "" {
		actions = append(actions, on("f", "follow", b.follow, "f", "esc"))
	}
	return actions
}

func (b *browser) view(t *theme, width, height int) []string {
	const roomToStack = 14
	left := b.listWidth(width)
	switch {
	case b.size() == 0:
		p := t.page(width - frameWidth)
		p.text(normal, b.empty())
		return t.frame(b.name(), "", p.lines, width, height)
	case b.zoomed:
		return b.viewDetail(t, width, height)
	case left > 0:
		return beside(b.viewRows(t, left, height), b.viewDetail(t, width-left, height))
	case height >= roomToStack:
		upper := min(b.size()+frameHeight, height/2)
		return append(b.viewRows(t, width, upper), b.viewDetail(t, width, height-upper)...)
	}
	return b.viewRows(t, width, height)
}

func (b *browser) viewRows(t *theme, width, height int) []string {
	room := height - frameHeight
	margin := min(2, (room-1)/2)
	b.rows.top = max(min(b.rows.top, b.cursor-margin), b.cursor+margin-room+1)
	from, to := b.rows.fit(b.size(), room)
	textWidth := width - frameWidth - len("> ") - markWidth - 1
	var lines []string
	for i := from; i < to; i++ {
		m, text := b.row(t, i, textWidth)
		label := pad(t.label(m), markWidth)
		switch {
		case b.id(i) == "":
			lines = append(lines, t.paint(strong, text))
		case i == b.cursor:
			lines = append(lines, t.invert(strong, "> "+label+" "+pad(text, textWidth)))
		default:
			lines = append(lines, "  "+t.paint(m.tone, label)+" "+text)
		}
	}
	return t.frame(b.name(), t.hidden(from, b.size()-to), lines, width, height)
}

func (b *browser) viewDetail(t *theme, width, height int) []string {
	if inner := min(width-frameWidth, proseWidth); b.laid == nil || b.laid.width != inner {
		b.laid = t.page(inner)
		b.title = b.detail(b.laid, b.cursor)
	}
	if !b.zoomed {
		b.text.top = 0
	}
	lines, note := b.text.show(t, b.laid.lines, height-frameHeight)
	if note != "" && !b.zoomed {
		note += ": press enter"
	}
	return t.frame(b.title, note, lines, width, height)
}
