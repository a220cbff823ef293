package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"
	emit "go.yaml.in/yaml/v3"

	"rouse/internal/yamlfile"
)

const hint = "`rouse export` shows the layout, and text that starts with * # { [ or @ needs quotes"

// Source is a file that has been read.
type Source struct {
	File
	// Name is for messages, and Text is the file as UTF-8.
	Name, Text string
}

// Read parses the file called name.
func Read(name string, data []byte) (_ *Source, err error) {
	source := &Source{Name: name}
	if source.Text, err = yamlfile.Decode(name, data, &source.File, hint); err != nil {
		return nil, err
	}
	if strings.TrimSpace(source.Text) == "" {
		return nil, fmt.Errorf("%s is empty, as a failed export leaves it", name)
	}
	return source, nil
}

// Place gives the name and line of a path such as agents[0].plan, or of the nearest thing round it.
func (s *Source) Place(path string) string {
	tree, err := parser.ParseBytes([]byte(s.Text), 0)
	for ; err == nil && path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if query, err := yaml.PathString("$." + path); err == nil {
			if node, _ := query.FilterFile(tree); node != nil {
				return fmt.Sprintf("%s:%d", s.Name, node.GetToken().Position.Line)
			}
		}
	}
	return s.Name
}

// Variables lists the environment variables that the file's secrets refer to.
func (f *File) Variables() []string {
	names := variables(reflect.ValueOf(f))
	slices.Sort(names)
	return slices.Compact(names)
}

func variables(value reflect.Value) (names []string) {
	switch value.Kind() {
	case reflect.Pointer:
		return variables(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			names = append(names, variables(value.Index(i))...)
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			names = append(names, variables(field)...)
		}
	case reflect.String:
		if secret, ok := value.Interface().(Secret); ok && secret != "" {
			return []string{secret.Variable()}
		}
	}
	return names
}

// Write gives a file, or a part of one, as YAML. It uses another library than Read, whose own
// writer alters some texts of several lines.
func Write(part any) (string, error) {
	var text strings.Builder
	encoder := emit.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(part); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}
