// Package strictyaml reads playbooks and config files. Nothing is ignored, and
// every error has a position and, for a wrong name, the nearest right one.
//
// [Parse] makes a tree and [Node.Decode] fills a struct from it. [Set], [Fields]
// and [Schema] work from the same struct tags:
//
//	yaml:"name"      the key; a field without one is ignored
//	help:"..."       the description
//	enum:"a,b"       the allowed values, of each item in a list or map
//	required:"true"  the key must be present and not null
//
// A field is a string, bool, number, time.Duration, encoding.TextUnmarshaler,
// *Node or any; or a struct, slice, pointer or map with string keys of those.
//
// Configs may hold secrets, so no message shows a source line, or any part of a
// value longer than 40 characters.
package strictyaml

// The limits are far above any file that a person writes. They bound time and
// memory, since the parser is quadratic in depth, keys and tabs.
const (
	maxFileSize     = 1 << 20
	maxDepth        = 64
	maxKeys         = 2000 // in one mapping
	maxTabs         = 256  // in one line
	maxTokens       = 100_000
	maxExpanded     = 100_000 // nodes, with aliases expanded
	maxExpandedText = 8 << 20
	maxQuoted       = 40
)
