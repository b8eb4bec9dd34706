"""The four demo tables, in SQL that SQLite, MySQL, PostgreSQL and DuckDB all accept."""

Customer = dict[str, str | int | float]

KEY = "customerID"
ADD_ONS = ("OnlineSecurity", "OnlineBackup", "DeviceProtection", "TechSupport", "StreamingTV", "StreamingMovies")
TABLES = {
    "user_demographics": (KEY, "gender", "SeniorCitizen", "Partner", "Dependents"),
    "user_services": (KEY, "PhoneService", "MultipleLines", "InternetService", *ADD_ONS),
    "user_payments": (KEY, "Contract", "PaperlessBilling", "PaymentMethod", "tenure", "MonthlyCharges", "TotalCharges"),
    "user_churn": (KEY, "Churn"),
}
NUMBERS = {"SeniorCitizen": "INTEGER", "tenure": "INTEGER", "MonthlyCharges": "DOUBLE PRECISION"}
LONGEST_TEXT = 64


def create_sql(table: str, suffix: str = "") -> str:
    """Names are unquoted, so that on PostgreSQL too a query may spell them as the dictionary does."""
    parts = [f"{name} {NUMBERS.get(name, f'VARCHAR({LONGEST_TEXT})')} NOT NULL" for name in TABLES[table]]
    parts.append(f"PRIMARY KEY ({KEY})")
    if table != "user_demographics":
        parts.append(f"FOREIGN KEY ({KEY}) REFERENCES user_demographics{suffix} ({KEY})")
    return f"CREATE TABLE {table}{suffix} ({', '.join(parts)})"
