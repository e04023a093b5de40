package table

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"
)

// A writer appends a Parquet value that is not null, as a CSV would have it.
type writer func(dst []byte, v parquet.Value) ([]byte, kind)

func logicalType(t parquet.Type) any {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func writerOf(t parquet.Type) writer {
	switch logical := logicalType(t).(type) {
	case *meta.DecimalType:
		return decimalWriter(int(logical.Scale))
	case *meta.DateType:
		return func(dst []byte, v parquet.Value) ([]byte, kind) {
			return time.Unix(signed(v)*86400, 0).UTC().AppendFormat(dst, time.DateOnly), date
		}
	case *meta.TimeType:
		return timeWriter(logical.Unit, "15:04:05.999999999", plainText)
	case *meta.TimestampType:
		if logical.IsAdjustedToUTC {
			return timeWriter(logical.Unit, time.RFC3339Nano, timestamp)
		}
		return timeWriter(logical.Unit, localTime, timestamp)
	case *meta.UUIDType:
		return func(dst []byte, v parquet.Value) ([]byte, kind) {
			b := v.ByteArray()
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), plainText
		}
	case *meta.Float16Type:
		return func(dst []byte, v parquet.Value) ([]byte, kind) {
			return appendFloat(dst, half(v.ByteArray()), 32), number
		}
	case *meta.IntType:
		if !logical.IsSigned {
			return writeUnsigned
		}
	}
	return writePhysical
}

const localTime = "2006-01-02T15:04:05.999999999"

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func writeUnsigned(dst []byte, v parquet.Value) ([]byte, kind) {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10), integer
	}
	return strconv.AppendUint(dst, v.Uint64(), 10), integer
}

func writePhysical(dst []byte, v parquet.Value) ([]byte, kind) {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean()), boolean
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, signed(v), 10), integer
	case parquet.Float:
		return appendFloat(dst, float64(v.Float()), 32), number
	case parquet.Double:
		return appendFloat(dst, v.Double(), 64), number
	case parquet.Int96:
		const julian1970 = 2440588
		words := v.Int96()
		return time.Unix((int64(int32(words[2]))-julian1970)*86400, int64(words[1])<<32|int64(words[0])).UTC().AppendFormat(dst, localTime), timestamp
	}
	// Older writers do not mark their strings.
	if utf8.Valid(v.ByteArray()) {
		return append(dst, v.ByteArray()...), plainText
	}
	return hex.AppendEncode(append(dst, `\x`...), v.ByteArray()), binaryText
}

// appendFloat writes the fewest digits that give x back.
func appendFloat(dst []byte, x float64, bits int) []byte {
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, x, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, bits)
}

func half(b []byte) float64 {
	sign, exponent, fraction := 1-2*float64(b[1]>>7), int(b[1]>>2&31), float64(int(b[1]&3)<<8|int(b[0]))
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func timeWriter(unit meta.TimeUnit, layout string, k kind) writer {
	tick := int64(unit.Value.Duration())
	return func(dst []byte, v parquet.Value) ([]byte, kind) {
		n, perSecond := signed(v), int64(time.Second)/tick
		return time.Unix(n/perSecond, n%perSecond*tick).UTC().AppendFormat(dst, layout), k
	}
}

func decimalWriter(scale int) writer {
	return func(dst []byte, v parquet.Value) ([]byte, kind) {
		digits := len(dst)
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			dst = strconv.AppendInt(dst, signed(v), 10)
		} else {
			b := v.ByteArray()
			n := new(big.Int).SetBytes(b)
			if len(b) > 0 && b[0] >= 0x80 {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
			}
			dst = n.Append(dst, 10)
		}
		switch {
		case scale == 0:
			return dst, integer
		case scale < 0 || scale > 100:
			return strconv.AppendInt(append(dst, 'e'), int64(-scale), 10), number
		case dst[digits] == '-':
			digits++
		}
		for len(dst)-digits <= scale {
			dst = slices.Insert(dst, digits, '0')
		}
		return slices.Insert(dst, len(dst)-scale, '.'), number
	}
}
