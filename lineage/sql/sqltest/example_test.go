package sqltest_test

import (
	"context"
	"fmt"
	"log"

	"lineal/lineage/sql/sqltest"
)

// This has no checked output, since it needs PostgreSQL.
func Example() {
	ctx := context.Background()
	server, err := sqltest.StartPostgres(ctx, "fsync=off")
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	answer, err := server.Command(ctx, "psql", "-Atc", "select current_user").Output()
	fmt.Println(string(answer), err)
}
