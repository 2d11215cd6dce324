package ledger

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
)

// Views are stored as one JSON string. Every Read makes and reads them, and as
// JSON objects they would cost a fifth of its time. The string is unpadded URL
// base64 of formatVersion followed by, for each view, a viewHeader in little-endian
// order and then its path, its ID and its places.
type viewHeader struct {
	Version                   Version
	Stamp, First              int64
	ToEnd                     bool
	PathLen, IDLen, PlacesLen uint32
}

func encodeViews(views []placedView) json.RawMessage {
	data := []byte{formatVersion}
	for _, v := range views {
		h := viewHeader{v.Version, v.Stamp, int64(v.First), v.ToEnd, uint32(len(v.Path)), uint32(len(v.ID)), uint32(len(v.Places))}
		data, _ = binary.Append(data, binary.LittleEndian, &h) // it fails only on a type of no fixed size
		data = append(append(append(data, v.Path...), v.ID...), v.Places...)
	}
	return append(base64.RawURLEncoding.AppendEncode([]byte(`"`), data), '"')
}

// decodeViews returns nil if encoded is damaged.
func decodeViews(encoded json.RawMessage) (views []placedView) {
	data, err := base64.RawURLEncoding.AppendDecode(nil, bytes.Trim(encoded, `"`))
	if err != nil || len(data) == 0 || data[0] != formatVersion {
		return nil
	}
	for rest := bytes.NewBuffer(data[1:]); rest.Len() > 0; {
		var h viewHeader
		err := binary.Read(rest, binary.LittleEndian, &h)
		if err != nil || h.First < 1 || h.First > end || int64(h.PathLen)+int64(h.IDLen)+int64(h.PlacesLen) > int64(rest.Len()) {
			return nil
		}
		file := File{string(rest.Next(int(h.PathLen))), string(rest.Next(int(h.IDLen))), h.Version}
		views = append(views, placedView{file, h.Stamp, int(h.First), h.ToEnd, rest.Next(int(h.PlacesLen))})
	}
	return views
}
