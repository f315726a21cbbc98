//go:build !linux

package agentstate

import "io/fs"

func identify(fs.FileInfo) identity { return identity{uid: -1} }
