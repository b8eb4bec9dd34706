"""The words that the guard goes by."""

import re
from functools import cache


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


READING_STATEMENTS = words("SELECT WITH VALUES TABLE FROM SUMMARIZE PIVOT UNPIVOT (")

# Nothing outside READING_STATEMENTS runs. These are told apart from a slip of the keyboard only for the message.
WRITING_STATEMENTS = words("""
    ABORT ALTER ANALYSE ANALYZE ATTACH BACKUP BEGIN BINLOG CACHE CALL CHANGE CHECK CHECKPOINT CLOSE CLUSTER COMMENT
    COMMIT COPY CREATE DEALLOCATE DECLARE DELETE DENY DETACH DISCARD DO DROP END EXEC EXECUTE EXPORT FETCH FLUSH FORCE
    GRANT HANDLER IMPORT INSERT INSTALL KILL LISTEN LOAD LOCK MERGE MOVE NOTIFY OPTIMIZE PREPARE PURGE REASSIGN REFRESH
    REINDEX RELEASE RENAME REPAIR REPLACE RESET RESTORE REVOKE ROLLBACK SAVEPOINT SECURITY SET SHUTDOWN START STOP
    TRUNCATE UNINSTALL UNLISTEN UNLOAD UNLOCK UPDATE UPSERT USE VACUUM XA
""")

EXPLAIN_OPTIONS = words("""
    ANALYZE ANALYSE VERBOSE QUERY PLAN EXTENDED PARTITIONS FORMAT = JSON TREE TRADITIONAL COSTS BUFFERS TIMING SUMMARY
    SETTINGS WAL GENERIC_PLAN MEMORY TYPE
""")

PRAGMAS_OF_A_NAME = words("""
    table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check
    integrity_check quick_check show storage_info
""")
PRAGMAS_OF_NOTHING = words("""
    application_id collation_list compile_options data_version database_list encoding foreign_keys freelist_count
    function_list journal_mode module_list page_count page_size pragma_list query_only schema_version user_version
    database_size show_tables show_tables_expanded version
""")

# Functions that a read-only session still runs: they reach files or other servers, take locks, change settings,
# or run SQL that is hidden in a string.
_FORBIDDEN_FUNCTIONS = {
    "sqlite": "load_extension readfile writefile edit fts3_tokenizer fsdir zipfile pragma_optimize",
    "mysql": r"""
        load_file get_lock release_lock release_all_locks nextval setval sys_exec sys_eval master_pos_wait
        master_gtid_wait source_pos_wait spider_\w+ service_\w+_locks
    """,
    "postgres": r"""
        set_config setseed nextval setval loread lowrite dblink\w* pg_read_\w+ pg_ls_\w+ pg_stat_file pg_file_\w+
        pg_logdir_ls pg_(try_)?advisory_\w+ pg_(terminate|cancel)_backend pg_reload_conf pg_rotate_logfile\w* pg_notify
        pg_promote pg_switch_wal pg_backup_\w+ pg_(start|stop)_backup pg_(create|drop|copy)_\w+ pg_replication_\w+
        pg_logical_\w+ pg_wal_replay_\w+ pg_stat_\w*reset\w* pg_log_\w+ pg_import_\w+ pg_export_snapshot pg_prewarm
        pg_(restore|clear)_\w+_stats pg_truncate_\w+ pg_sync_\w+ heap_force_\w+ brin_(de)?summarize_\w+
        gin_clean_pending_list (query|cursor|table|schema|database)_to_xml\w* ts_stat ts_rewrite crosstab\d? connectby
        xpath_table txid_current pg_current_xact_id http(_(get|post|put|patch|delete|head))?
        lo_(import|export|creat|create|unlink|open|put|from_bytea|truncate(64)?)
    """,
    "duckdb": r"""
        read_\w+ \w+_scan \w+_attach parquet_\w+ sniff_csv glob getenv query query_table json_execute_serialized_sql
        (postgres|mysql|sqlite)_(query|execute) nextval setseed (force_)?checkpoint (enable|disable)_\w+ write_log
        truncate_duckdb_logs duckdb_secrets st_read\w* dbgen dsdgen
    """,
    "trino": "query raw_query native_query procedure execute",
}
_OF_OTHER_ENGINES = r"""
    openrowset openquery opendatasource xp_\w+ sp_\w+ file url s3 remote remotesecure hdfs jdbc odbc executable mysql
    postgresql system\$\w+ external_query
"""


@cache
def forbidden_functions(dialect: str) -> re.Pattern[str]:
    """An engine that iQuery does not know gets every list."""
    names = _FORBIDDEN_FUNCTIONS.get(dialect) or " ".join([*_FORBIDDEN_FUNCTIONS.values(), _OF_OTHER_ENGINES])
    return re.compile("|".join(names.split()), re.I)
