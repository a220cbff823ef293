// Package picture checks the images that people send to agents.
package picture

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // These are the formats that both vendors take.
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp" // The fourth.

	"rouse/internal/core"
)

// Limits on images, within those of the model vendors.
const (
	MaxBytes        = 5 << 20
	MaxPerMessage   = 10
	MaxMessageBytes = 20 << 20
	maxSide         = 8000
)

// Read finds an image's type from its bytes, whatever its sender called it.
func Read(data []byte) (core.Image, error) {
	if len(data) > MaxBytes {
		return core.Image{}, fmt.Errorf("has %d bytes; the limit is %d MB", len(data), MaxBytes>>20)
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return core.Image{}, fmt.Errorf("is not a PNG, JPEG, GIF or WebP image (%w)", err)
	}
	if max(size.Width, size.Height) > maxSide {
		return core.Image{}, fmt.Errorf("is %d by %d pixels; the limit is %d a side", size.Width, size.Height, maxSide)
	}
	return core.Image{MediaType: "image/" + format, Data: data}, nil
}
