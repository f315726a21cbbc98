package systemd

import (
	"context"
	"errors"
	"fmt"
)

// Place implements Writer.
func (*Manager) Place(ctx context.Context, h Hold) error {
	if err := h.validate(); err != nil {
		return err
	}
	return connect(ctx, func(b *bus) error {
		if err := b.manages(h.Unit); err != nil {
			return err
		}
		if err := h.write(); err != nil {
			return fmt.Errorf("cannot write the drop-in for %s: %w", h.Unit.Name, err)
		}
		if err := b.reload(); err != nil {
			return err
		}
		return b.suspendWatchdog(h.Unit)
	})
}

// Lift implements Writer.
func (*Manager) Lift(ctx context.Context, h Hold) error {
	if err := h.validate(); err != nil {
		return err
	}
	// The file goes first: that lets the unit start even if the manager is stuck.
	if err := h.erase(); err != nil {
		return fmt.Errorf("cannot remove the drop-in for %s: %w", h.Unit.Name, err)
	}
	err := connect(ctx, func(b *bus) error {
		if err := b.reload(); err != nil {
			return err
		}
		return b.resumeWatchdog(h.Unit)
	})
	if errors.Is(err, ErrAbsent) {
		return nil
	}
	return err
}
