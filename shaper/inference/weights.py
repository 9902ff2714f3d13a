"""Every number that inference weighs its evidence by. They decide what is shown first, never what is true."""

# A field's worth, from its name. The vocabulary's words run from 5 to 10.
UNKNOWN_WORD = 4.5
PLUMBING = 0.5
MOST_WHEN_QUALIFIED = 7.0  # "name" is central to a row, and "account_name" less so
EACH_QUALIFIER = -0.4
KNOWN_QUALIFIER = 0.7
LABEL_OF_AN_OBJECT = 1.0

# From its place.
EACH_LEVEL_DOWN = -1.5
BESIDE_A_LABEL = -1.0  # `user.login` has said most of what `user.id` would
TRIMMING = -5.0
DERIVED = -1.0
FIRST_IN_THE_ROW = 0.5  # sources tend to put first what matters most
EACH_ALREADY_OF_ITS_KIND = -0.4  # a fifth id adds less than a first date
EACH_ALREADY_ON_ITS_SUBJECT = -0.3  # OriginRegion, after OriginCity and OriginCountry
THE_FIRST_TIME = 1.5

# From its values.
A_MEASUREMENT = 1.5  # a number with a fraction, or with its thousands marked
CONTAINER = -1.0
LINK = -3.0
THE_ROWS_OWN_LINK = 6.0
OPAQUE = -1.0
OPAQUE_AND_NESTED = -3.0  # the id of a row's author says less than the row's own
ALWAYS_FALSE_OR_ZERO = -1.0
ALL_DISTINCT = 0.5
PROSE = 1.5
WORDS = 1.0  # a name, as opposed to a code
THE_ROWS_NAME = 2.5
SOLE_IDENTIFIER = 4.0
ALWAYS_BLANK = -3.0  # times the square of the share that is blank
SPEAKS_OF_TROUBLE = 9.0  # an error is worth most where it is rarest
EACH_DOUBLING_OF_COST = -0.5

# A field of at least this worth is shown before a long value is spelt out, or a row past the cap is added.
CENTRAL = 4.0
# One of no more than this is not worth a place among the constants or in the overview.
MINOR = 1.5

# A table's merit as the main one is its bulk, times these.
NAMED_AS_ROWS = 3.0
OF_SCALARS = 0.3
ONLY_WRAPS = 0.01
HAS_INNER_TABLES = 4.0
MATCHING_THE_WHITELIST = 1000.0
# The merit of a list of facets or links is at most this, whatever its bulk, and that of an empty list is fixed.
AN_ASIDE = 20.0
EMPTY = 40.0
EMPTY_AND_NAMED_AS_ROWS = 500.0

# The claims on the budget of the main table, a table of like bulk, any other, and the values beside them.
MAIN_CLAIM = 6.0
PEER_CLAIM = 4.0
MINOR_CLAIM = 1.0
VALUES_CLAIM = 1.5
RECORD_CLAIM = 6.0
# The smallest parts are whole, whatever their claims, while they take no more than this of the budget between them.
SMALL_PARTS_SHARE = 0.55

# The most of a table's budget that goes to its constants, and to its overview.
CONSTANTS_SHARE = 0.1
OVERVIEW_SHARE = 0.17
# The most that goes to the first rows of a long table, once they are many.
SAMPLE_SHARE = 0.45
# The least of what is left that goes to rows in brief, where there are such.
LEAST_BRIEF_SHARE = 0.3
