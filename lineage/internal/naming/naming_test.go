package naming

import (
	"cmp"
	"testing"
)

func TestSpellingsOfOneAssetAgree(t *testing.T) {
	for want, spellings := range map[[2]string][][2]string{
		{"s3://lake", "Raw/a"}:                          {{"s3a://lake", "/Raw/a/"}, {"S3N://Lake/", "Raw/a"}, {"s3", "s3a://lake/Raw/a"}, {"s3://lake", "s3://lake/Raw/a/"}, {"s3://lake/Raw", "a"}},
		{"s3://lake", "/"}:                              {{"s3://lake/", "//"}},
		{"gs://lake", "a//b"}:                           {{"gcs://lake", "/a//b"}},
		{"postgres://db:5432", "shop.Orders"}:           {{"postgresql://DB", "shop.Orders"}, {"jdbc:postgresql://me:secret@db.:5432/", "shop.Orders"}},
		{"mssql://db:1433;databaseName=Shop", "t"}:      {{"jdbc:sqlserver://DB;user=sa;databaseName=Shop;password=x", "t"}},
		{"postgres://db:5433", "t"}:                     {{"postgres://Db:5433", "t"}},
		{"postgres://[::1]:5432", "t"}:                  {{"postgres://[::1]", "t"}},
		{"kafka://a:9092,b:9092", "clicks"}:             {{"kafka://b,a:9092", "clicks"}},
		{"hdfs://node", "/a/b"}:                         {{"hdfs://node:8020", "a//b/"}},
		{"hdfs://node/warehouse", "db.t"}:               {{"hdfs://node/warehouse/", "db.t"}},
		{"file", "/tmp/a"}:                              {{"file://", "/tmp//a/"}, {"file", "file:///tmp/a"}},
		{"file:/tmp", "db.t"}:                           {{"file:///tmp", "db.t"}},
		{"https://host", "a.csv"}:                       {{"https://HOST:443", "/a.csv"}},
		{"abfss://box@acct.dfs.core.windows.net", "in"}: {{"abfs://box@acct.dfs.core.windows.net", "/in"}},
		{"bigquery", "p.d.T"}:                           {{"BigQuery", "p.d.T"}},
		{"My Space", "/a/"}:                             nil,
		{"arn:aws:glue:eu-west-1:1", "table/db/t"}:      nil,
	} {
		for _, s := range append(spellings, want) {
			if namespace, name := Canonical(s[0], s[1]); [2]string{namespace, name} != want {
				t.Errorf("%q became %q and %q, not %q", s, namespace, name, want)
			}
		}
	}
}

func TestAURLIsJoinedAsItWasSplit(t *testing.T) {
	for _, url := range []string{"s3://lake/a/b", "file:///tmp/a", "hdfs://node/a", "postgres://db:5432/shop.orders"} {
		if namespace, name, ok := Split(url); !ok || Join(namespace, name) != url {
			t.Errorf("%s became %q and %q", url, namespace, name)
		}
	}
}

func TestScrubTakesOnlyCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://me:pw@db:5432/shop":                  "postgres://db:5432/shop",
		"postgres://me:p@w@db/shop":                      "postgres://db/shop",
		"postgres://me:1a/b@db/shop":                     "postgres://db/shop",
		"jdbc:postgresql://db/shop?password=pw&ssl=true": "jdbc:postgresql://db/shop?ssl=true",
		"postgres://db?password=pw":                      "postgres://db",
		"jdbc:sqlserver://db:1433;user=u;password=p@w":   "jdbc:sqlserver://db:1433",
		"jdbc:sqlserver://db;PWD={a;b};databaseName=x":   "jdbc:sqlserver://db;databaseName=x",
		"jdbc:oracle:thin:scott/pw@db:1521":              "jdbc:oracle:thin:@db:1521",
		"https://git/x.py?private_token=t&ref=main":      "https://git/x.py?ref=main",
		"abfss://box@acct.dfs.core.windows.net/a":        "",
		"s3://lake/token=1/user=a@b":                     "",
		"https://host:8443/people/a@b":                   "",
		"postgres://[::1]:5432/a@b":                      "",
		"shop.orders;password=column":                    "",
	} {
		if got := Scrub(text); got != cmp.Or(want, text) {
			t.Errorf("%s became %s", text, got)
		}
	}
}
