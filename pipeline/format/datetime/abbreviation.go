package datetime

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

var errAbbreviation = errors.New("the abbreviation of the date's zone is unknown, or stands for several zones; " +
	"set time_zone to a zone that uses it")

// abbreviationsByOffset holds what Java and the date command print for zones. Where zones share a name, it has North
// America's CST, CDT and PST, as Joda does, and Britain's BST.
//
//nolint:misspell // These are not words.
var abbreviationsByOffset = map[string]string{
	"-11:00": "NUT SST",
	"-10:00": "CKT HAST HST TAHT",
	"-09:30": "MART",
	"-09:00": "AKST GAMT HADT HDT",
	"-08:00": "AKDT PST",
	"-07:00": "MST PDT",
	"-06:00": "CST EAST GALT MDT",
	"-05:00": "ACT CDT COT EASST ECT EST PET",
	"-04:00": "BOT CLT EDT GYT VET",
	"-03:30": "NST",
	"-03:00": "ADT ART BRT CLST FKT GFT PMST SRT UYT",
	"-02:30": "NDT",
	"-02:00": "BRST FNT PMDT",
	"-01:00": "AZOT CVT",
	"+00:00": "AZOST GMT UT UTC WET Z",
	"+01:00": "BST CET MET MEZ WAT WEST",
	"+02:00": "CAT CEST EET MESZ MEST SAST",
	"+03:00": "EAT EEST IDT MSK TRT",
	"+03:30": "IRST",
	"+04:00": "AZT GET MUT RET SAMT SCT",
	"+04:30": "AFT IRDT",
	"+05:00": "AQTT MVT ORAT PKT TJT TMT UZT YEKT",
	"+05:45": "NPT",
	"+06:00": "BDT BTT IOT KGT OMST XJT",
	"+06:30": "CCT MMT",
	"+07:00": "CXT HOVT ICT KRAT NOVT WIB",
	"+08:00": "AWST BNT HKT IRKT MYT PHT SGT ULAT WITA",
	"+08:45": "ACWST",
	"+09:00": "JST KST PWT TLT WIT YAKT",
	"+09:30": "ACST",
	"+10:00": "AEST ChST CHUT PGT VLAT",
	"+10:30": "ACDT LHST",
	"+11:00": "AEDT KOST LHDT MAGT NCT NFT PONT SAKT SBT SRET VUT",
	"+12:00": "ANAT FJT GILT MHT NRT NZST PETT TVT WAKT WFT",
	"+12:45": "CHAST",
	"+13:00": "NZDT PHOT TKT TOT",
	"+13:45": "CHADT",
	"+14:00": "LINT",
}

// ambiguous holds the names that have no usual meaning, and the offsets that each may stand for.
var ambiguous = map[string][]time.Duration{
	"AMT": {-4 * time.Hour, 4 * time.Hour},
	"AST": {-4 * time.Hour, 3 * time.Hour},
	"GST": {-2 * time.Hour, 4 * time.Hour},
	"IST": {time.Hour, 2 * time.Hour, 5*time.Hour + 30*time.Minute},
}

// abbreviations gives each one's offset, in seconds east of UTC.
var abbreviations = sync.OnceValue(func() map[string]int {
	offsets := map[string]int{}
	for text, names := range abbreviationsByOffset {
		s := scanner{rest: []byte(text)}
		offset := s.offset()
		for name := range strings.FieldsSeq(names) {
			offsets[name] = offset
			offsets[strings.ToLower(name)] = offset
		}
	}
	return offsets
})

// abbreviationOffset returns what a name such as CST means: what it does in zone, if that uses it in some season near
// the time, and otherwise what it usually does.
func abbreviationOffset(name []byte, zone *time.Location, near int64) (int, error) {
	for _, days := range [...]int64{0, -91, 91, 182} {
		if known, offset := time.Unix(near+days*secondsPerDay, 0).In(zone).Zone(); known == string(name) {
			return offset, nil
		}
	}
	if offset, ok := abbreviations()[string(name)]; ok {
		return offset, nil
	}
	// The zone database has only a number for many zones that Java names, such as Dubai's GST.
	if offset := offsetAt(zone, near); slices.Contains(ambiguous[string(name)], time.Duration(offset)*time.Second) {
		return offset, nil
	}
	return 0, errAbbreviation
}
