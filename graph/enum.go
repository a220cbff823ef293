package graph

import "rouse/graph/generated"

// EnumValues gives the values of one of the schema's enums.
func EnumValues(name string) []string {
	var names []string
	for _, value := range generated.NewExecutableSchema(generated.Config{}).Schema().Types[name].EnumValues {
		names = append(names, value.Name)
	}
	return names
}
