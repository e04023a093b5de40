package ingest

import (
	"strings"

	"lineal/lineage/sql"
)

// postgresCatalogs are the names in pg_catalog less "pg_", but for those of statistics.
const postgresCatalogs = " aggregate aios am amop amproc attrdef attribute auth_members authid available_extension_versions" +
	" available_extensions backend_memory_contexts cast class collation config constraint conversion cursors database" +
	" db_role_setting default_acl depend description enum event_trigger extension file_settings foreign_data_wrapper" +
	" foreign_server foreign_table group hba_file_rules ident_file_mappings index indexes inherits init_privs language" +
	" largeobject largeobject_metadata locks matviews namespace opclass operator opfamily parameter_acl partitioned_table" +
	" policies policy prepared_statements prepared_xacts proc publication publication_namespace publication_rel" +
	" publication_tables range replication_origin replication_origin_status replication_slots rewrite roles rules seclabel" +
	" seclabels sequence sequences settings shadow shdepend shdescription shmem_allocations shmem_allocations_numa shseclabel" +
	" statistic statistic_ext statistic_ext_data stats stats_ext stats_ext_exprs subscription subscription_rel tables" +
	" tablespace timezone_abbrevs timezone_names transform trigger ts_config ts_config_map ts_dict ts_parser ts_template" +
	" type user user_mapping user_mappings views wait_events "

// isSystem is true of the catalogs, which every client reads. PostgreSQL looks there first.
// A prefix would not tell, since a user's copy of a table is often named like pg_orders.
func (r *replay) isSystem(t sql.Table) bool {
	name, prefixed := strings.CutPrefix(t.Name, "pg_")
	listed := prefixed && (strings.Contains(postgresCatalogs, " "+name+" ") || strings.HasPrefix(name, "stat_") || strings.HasPrefix(name, "statio_"))
	return strings.EqualFold(t.Schema, "information_schema") ||
		r.dialect == sql.Postgres && (t.Schema == "pg_catalog" || listed && r.catalog.Columns(t) == nil)
}
