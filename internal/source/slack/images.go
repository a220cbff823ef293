package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"rouse/internal/core"
	"rouse/internal/picture"
)

// maxDownloads bounds the memory that images take while they arrive.
const maxDownloads = 16

var errTooLarge = fmt.Errorf("it is larger than %d MB", picture.MaxBytes>>20)

// attach gives a mention its images, and says which of its files it does not get.
func (s *Source) attach(ctx context.Context, b bot, m *mention) {
	files := m.event.Get("files").Array()
	images, errs := make([]core.Image, len(files)), make([]error, len(files))
	var downloads sync.WaitGroup
	started := 0
	for i, file := range files {
		switch {
		case !strings.HasPrefix(file.Get("mimetype").Str, "image/"):
			errs[i] = errors.New("it is not an image")
		case file.Get("size").Int() > picture.MaxBytes:
			errs[i] = errTooLarge
		case started == picture.MaxPerMessage:
			errs[i] = fmt.Errorf("a message takes %d images", picture.MaxPerMessage)
		default:
			started++
			downloads.Go(func() { images[i], errs[i] = s.download(ctx, b, file) })
		}
	}
	downloads.Wait()
	room := picture.MaxMessageBytes
	for i, err := range errs {
		if err == nil && len(images[i].Data) > room {
			err = fmt.Errorf("a message takes %d MB of images", picture.MaxMessageBytes>>20)
		}
		if err == nil {
			m.images, room = append(m.images, images[i]), room-len(images[i].Data)
			continue
		}
		gap := fmt.Sprintf("the attachment %q was left out: %s", core.Clip(b.scrub(files[i].Get("name").Str), 80), b.explain(err))
		m.leftOut, m.gaps = append(m.leftOut, "["+gap+"]"), append(m.gaps, gap)
	}
}

// download relies on the library, which sends the token only to Slack's own hosts and the API's.
func (s *Source) download(ctx context.Context, b bot, file gjson.Result) (core.Image, error) {
	if err := s.downloads.Acquire(ctx, 1); err != nil {
		return core.Image{}, err
	}
	defer s.downloads.Release(1)
	var data imageBuffer
	if err := b.api.GetFileContext(ctx, cmp.Or(file.Get("url_private_download").Str, file.Get("url_private").Str), &data); err != nil {
		return core.Image{}, err
	}
	image, err := picture.Read(data)
	if err != nil {
		return core.Image{}, fmt.Errorf("it %w", err)
	}
	return image, nil
}

// imageBuffer takes no more than an image may have.
type imageBuffer []byte

func (b *imageBuffer) Write(p []byte) (int, error) {
	if len(*b)+len(p) > picture.MaxBytes {
		return 0, errTooLarge
	}
	*b = append(*b, p...)
	return len(p), nil
}
