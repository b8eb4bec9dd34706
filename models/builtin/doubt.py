"""What each guess adds to a reading's doubt. Exact words in a plain sentence add none."""

# In words
SLIGHT = 0.1  # "cats" for the value cat; "orders" for `shop_orders`, where every table begins so
SYNONYM = 0.3  # "town" for `city`; "French" for France
NEARLY_WHOLE = 0.4  # "manager" for `manager_name`
PART = 0.6  # "tonnage" for `gross_tonnage`; one of a table's dates, where the question names none
SCRAP = 0.8  # "gross" for `gross_tonnage`
OTHER_SENSE = 0.8  # A value that is also a column's name; a verb that is also part of one.
SPLIT = 0.5  # A word alone, where it begins a longer name or phrase.
PASSED_OVER = 1.3  # A name or a value taken for politeness.

# In the sentence
LESS_LIKELY = 0.3  # Of two ways to take the same words, the one that people mean less often.
UNSAID_TABLE = 0.3  # For each table that is reached though the words do not name it there.

# What follows from the sum
CLOSE = 0.25  # Readings that differ by less are put to the user.
UNSURE = 1.25  # From here, the user confirms the reading.
MANY_THINGS = 0.2  # That much sooner in data about several things, where a loose word has more that it could mean.
HOPELESS = 2.5  # From here, it is no reading.
