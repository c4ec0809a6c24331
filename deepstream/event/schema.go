package event

import _ "embed"

// Schema is the JSON Schema of both kinds of message.
//
//go:embed event.schema.json
var Schema []byte
