package look

import (
	"context"
	"io/fs"
	"path"

	"firebreak/providers/files"
	"firebreak/steps"
)

// CouldRead is false where the modes shut uid out. A suspect chooses its own
// HOME, and must not have another user's keys revoked or state purged by naming theirs.
func CouldRead(ctx context.Context, env *steps.Env, place files.Place, uid int) bool {
	const read, search = 0o4, 0o1
	for need := fs.FileMode(read); uid != 0 && place.Path != "/"; need, place.Path = search, path.Dir(place.Path) {
		info, err := env.Files.Stat(ctx, place)
		byGroup := info.GID != 0 && info.Mode&(need<<3) != 0
		if err == nil && info.UID != uid && info.Mode&need == 0 && !byGroup {
			return false
		}
	}
	return true
}
