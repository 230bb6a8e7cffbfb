SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA bearsword;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE bearsword.calls (
    number bigint NOT NULL,
    worker bigint,
    kind smallint,
    side smallint,
    state bytea,
    observation bytea,
    more bytea,
    reward double precision,
    cost double precision,
    flag smallint
);
CREATE TABLE bearsword.conversations (
    number bigint NOT NULL,
    key text COLLATE pg_catalog."C",
    generation bigint,
    side smallint,
    share double precision,
    started double precision,
    first bigint,
    last double precision,
    memory bytea,
    thread bytea,
    latest bigint,
    arm smallint,
    exchanges bigint,
    cleared smallint,
    notes bigint,
    turns bigint,
    reads bigint,
    writes bigint,
    ended smallint,
    end_reward double precision,
    user_key text,
    shadow bytea,
    period bigint
)
WITH (fillfactor='80', autovacuum_vacuum_scale_factor='0.02');
CREATE TABLE bearsword.decisions (
    number bigint NOT NULL,
    conversation bigint,
    key text COLLATE pg_catalog."C",
    previous bigint,
    side smallint,
    "time" double precision,
    arm smallint,
    capped smallint,
    observation bytea,
    chances bytea,
    ticket bytea,
    cost double precision,
    teaches smallint,
    status smallint,
    reward double precision,
    recalled bytea,
    notes bigint,
    tokens double precision,
    exchanges bigint,
    checked double precision,
    shadow bytea,
    candidates bytea,
    replied smallint,
    tag text
)
WITH (fillfactor='80', autovacuum_vacuum_scale_factor='0.02');
CREATE TABLE bearsword.events (
    number bigint NOT NULL,
    worker bigint,
    kind smallint,
    side smallint,
    state bytea,
    observation bytea,
    more bytea,
    reward double precision,
    cost double precision,
    flag smallint
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', vacuum_truncate='false');
CREATE SEQUENCE bearsword.events_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE bearsword.events_number_seq OWNED BY bearsword.events.number;
CREATE TABLE bearsword.formats (
    name text NOT NULL,
    version bigint NOT NULL
);
CREATE TABLE bearsword.items (
    number bigint NOT NULL,
    user_key bytea,
    conversation bytea,
    stage smallint,
    "time" double precision,
    turn bigint,
    is_reply smallint,
    appended smallint,
    attempts bigint,
    "user" bytea,
    speaker bytea,
    question bytea,
    text bytea
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', vacuum_truncate='false');
CREATE SEQUENCE bearsword.items_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE bearsword.items_number_seq OWNED BY bearsword.items.number;
CREATE TABLE bearsword.learning (
    one boolean DEFAULT true NOT NULL,
    calls bigint,
    published double precision
);
CREATE TABLE bearsword.leases (
    key bytea NOT NULL,
    holder bytea,
    until double precision
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', vacuum_truncate='false');
CREATE TABLE bearsword.names (
    user_key bytea NOT NULL,
    "user" bytea
);
CREATE TABLE bearsword.notes (
    decision bigint NOT NULL,
    note text NOT NULL COLLATE pg_catalog."C",
    conversation bigint
);
CREATE SEQUENCE bearsword.numbers
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE bearsword.outbox (
    salt bytea NOT NULL
);
CREATE TABLE bearsword.periods (
    number bigint NOT NULL,
    ended double precision,
    setup text
);
CREATE TABLE bearsword.scheduler (
    one boolean DEFAULT true NOT NULL,
    token text,
    salt bytea,
    pruned bigint,
    setup text
);
CREATE TABLE bearsword.snapshots (
    side smallint NOT NULL,
    snapshot bytea
);
ALTER TABLE ONLY bearsword.snapshots ALTER COLUMN snapshot SET STORAGE EXTERNAL;
CREATE TABLE bearsword.turns (
    number bigint NOT NULL,
    user_key bytea,
    conversation bytea,
    thread bytea,
    "time" double precision,
    digest bytea,
    length bigint,
    summaries bytea,
    marks bytea,
    decision text,
    reads smallint,
    write smallint,
    saved smallint,
    replied smallint,
    ended smallint,
    tainted smallint,
    depth bigint,
    pairs bytea,
    side text
)
WITH (fillfactor='90');
CREATE SEQUENCE bearsword.turns_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE bearsword.turns_number_seq OWNED BY bearsword.turns.number;
ALTER TABLE ONLY bearsword.events ALTER COLUMN number SET DEFAULT nextval('bearsword.events_number_seq'::regclass);
ALTER TABLE ONLY bearsword.items ALTER COLUMN number SET DEFAULT nextval('bearsword.items_number_seq'::regclass);
ALTER TABLE ONLY bearsword.turns ALTER COLUMN number SET DEFAULT nextval('bearsword.turns_number_seq'::regclass);
INSERT INTO bearsword.conversations VALUES (1, 'dbb86be35a7358e130f48b81', 0, 0, 0.5, 1000, 1, 1000, '\x14000000000000000000000000000000000000000000000020000000000000002000000000000000010000000000000014000000000000000100000000000000', '\x0900000000000000010000000000000000000000000000005654626ca84e0440', 1, 10, 1, 0, 1, 1, 1, 1, 1, NULL, '3c19e40457f7c5cfcc779cca', NULL, 0);
INSERT INTO bearsword.conversations VALUES (3, 'ecffb0bb516c7e948a10c08f', 0, 0, 0.5, 1000, 3, 1000, '\x14000000000000000000000000000000000000000000000020000000000000002000000000000000010000000000000014000000000000000100000000000000', '\x0900000000000000010000000000000000000000000000005654626ca84e0440', 3, 10, 1, 0, 1, 1, 1, 1, 0, NULL, '3c19e40457f7c5cfcc779cca', NULL, 1);
INSERT INTO bearsword.conversations VALUES (4, '10c1f13bb14fbc461428aaa4', 0, 1, 0.5, 1000, 4, 1000, '\x14000000000000000000000000000000000000000000000020000000000000002000000000000000010000000000000014000000000000000100000000000000', '\x0000000000000001', 4, 9, 1, 0, 0, 1, 1, 0, 0, NULL, '1e9b8d005d43e5c8220c2ea1', NULL, 1);
INSERT INTO bearsword.conversations VALUES (5, '8d01d01f04db142eab8c4aac', 0, 1, 0.5, 1000, 5, 1000, '\x14000000000000000000000000000000000000000000000020000000000000002000000000000000010000000000000014000000000000000100000000000000', '\x0000000000000002', 5, 9, 1, 0, 0, 1, 1, 0, 0, NULL, '8c63ce6333852229971d0cb5', NULL, 1);
INSERT INTO bearsword.decisions VALUES (4, 4, '10c1f13bb14fbc461428aaa4', 0, 1, 1000, 9, 0, '\x0000803f0000803f000000000000203fcdcc4c3d00000000cdcc4c3d0000003e000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f0000803f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', '\x0000000000000000000000000000803f', '\x09', 0.02, 0, 0, NULL, '\x', NULL, 0, NULL, 0, NULL, '\x', 0, '99f458dbee5b');
INSERT INTO bearsword.decisions VALUES (1, 1, 'dbb86be35a7358e130f48b81', 0, 0, 1000, 10, 0, '\x0000803f0000803f000000000000203fcdcc4c3d00000000cdcc4c3d0000203e0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f000000000000803f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f000000000000000000000000000000000000803f0000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', '\x0000000000000000000000000000803f', '\x090a00000000000000000000000000000000803f0c0000000000803f00000100020003008d06570093028d16cb0e36103b16fc1b0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000003000000000000000000000080bf00000000000000000000000000000000000000000000000000000000', 0.04, 1, 0, NULL, '\x', 1, 0, NULL, 1, NULL, '\x', 0, '61c4f0411d22');
INSERT INTO bearsword.decisions VALUES (3, 3, 'ecffb0bb516c7e948a10c08f', 0, 0, 1000, 10, 0, '\x0000803f0000803f000000000000203fcdcc4c3d00000000cdcc4c3d0000403e0000803f000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000000000000803f000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', '\x0000000000000000000000000000803f', '\x090a00000000000000000000000000000000803f0d0000000000803f000001000200030062065700a3026212ae1371168d16fc1b441e000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000003000000000000000000895b9b3d000000008a928f3d8a920fbe0000000066dc1ebe8a920fbe8a928fbd', 0.04, 1, 0, NULL, '\x0100000000000000', NULL, 13.75, NULL, 1, NULL, '\x000000000000f87f00000000000000000700000001010000', 0, '20c00858d2e0');
INSERT INTO bearsword.decisions VALUES (5, 5, '8d01d01f04db142eab8c4aac', 0, 1, 1000, 9, 0, '\x0000803f0000803f000000000000203fcdcc4c3d00000000cdcc4c3d0000003e0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000803f000000000000803f000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000', '\x0000000000000000000000000000803f', '\x09', 0.02, 0, 0, NULL, '\x', NULL, 0, NULL, 0, NULL, '\x', 0, '8c34e5f01dd1');
INSERT INTO bearsword.formats VALUES ('Scheduler', 1);
INSERT INTO bearsword.formats VALUES ('outbox', 1);
INSERT INTO bearsword.items VALUES (4, '\xc3ca2def694ca550e4a9a6ce', '\xd65381ddf982f3b9f4e8e084', 0, 1000, 3, 0, 0, 0, '\x657665', NULL, '\x', '\x49206472697665206120536b6f64612e');
INSERT INTO bearsword.items VALUES (6, '\x9d32088c7af5c0cbe2021578', '\x1b48b6ddfdbec06d029a49e5', 0, 1000, 4, 0, 0, 0, '\x62656e', NULL, '\x', '\x49206c69766520696e204c656564732e');
INSERT INTO bearsword.items VALUES (5, '\xbfe21e1c964eb8267213b35b', '\x6e3a56a71b40a4d9c5973df6', 2, 1000, 2, 0, 0, 2, '\x616e6e', '\x75736572', '\x', '\x576861742073686f756c6420492067697665206d79207369737465723f');
INSERT INTO bearsword.learning VALUES (true, 3, 1798943707.50839);
INSERT INTO bearsword.leases VALUES ('\x726f756e64', '\xe56d4e2e45843f93', 1798943709.626556);
INSERT INTO bearsword.notes VALUES (1, '7a4fc49f6b0c425e1a04aa02', 1);
INSERT INTO bearsword.outbox VALUES ('\xd500acaa47c6a55454ba79fafd424990');
INSERT INTO bearsword.periods VALUES (0, 1000, '{"settings":{"op_cost":0.02,"read_cost":null,"append_cost":null,"summary_cost":null,"context":20,"token_cost":0.0,"one_search":true,"features":[],"share":0.5,"max_ops":null,"reward_wait":3600.0,"default_reward":null,"lossy_writes":false,"recall":1.0,"seed":0},"learners":[{"name":"default","is_class":false,"settings":{},"hold":1,"frozen":false,"arms":null,"trained":null},{"name":"flush","is_class":false,"settings":{},"hold":1,"frozen":false,"arms":null,"trained":null}],"layout":["since_read","since_write","notes","context_size","context_fill","read_held","unsaved","text_length","question_mark","word_0","word_1","word_2","word_3","word_4","word_5","word_6","word_7","word_8","word_9","word_10","word_11","word_12","word_13","word_14","word_15","word_16","word_17","word_18","word_19","word_20","word_21","word_22","word_23","word_24","word_25","word_26","word_27","word_28","word_29","word_30","word_31","word_32","word_33","word_34","word_35","word_36","word_37","word_38","word_39","word_40","word_41","word_42","word_43","word_44","word_45","word_46","word_47","word_48","word_49","word_50","word_51","word_52","word_53","word_54","word_55","word_56","word_57","word_58","word_59","word_60","word_61","word_62","word_63","own_0","own_1","own_2","own_3","own_4","own_5","own_6","own_7","own_8","own_9","own_10","own_11","own_12","own_13","own_14","own_15"],"own_features":[],"rewarded":false,"paused":false,"period":0,"pinned":[]}');
INSERT INTO bearsword.scheduler VALUES (true, '489b2638', '\x1b1aa3b6d434da373704abb9ddc67823', 0, '{"settings":{"op_cost":0.02,"read_cost":null,"append_cost":null,"summary_cost":null,"context":20,"token_cost":0.0,"one_search":true,"features":[],"share":0.5,"max_ops":null,"reward_wait":3600.0,"default_reward":null,"lossy_writes":false,"recall":0.9,"seed":0},"learners":[{"name":"default","is_class":false,"settings":{},"hold":1,"frozen":false,"arms":null,"trained":null},{"name":"flush","is_class":false,"settings":{},"hold":1,"frozen":false,"arms":null,"trained":null}],"layout":["since_read","since_write","notes","context_size","context_fill","read_held","unsaved","text_length","question_mark","word_0","word_1","word_2","word_3","word_4","word_5","word_6","word_7","word_8","word_9","word_10","word_11","word_12","word_13","word_14","word_15","word_16","word_17","word_18","word_19","word_20","word_21","word_22","word_23","word_24","word_25","word_26","word_27","word_28","word_29","word_30","word_31","word_32","word_33","word_34","word_35","word_36","word_37","word_38","word_39","word_40","word_41","word_42","word_43","word_44","word_45","word_46","word_47","word_48","word_49","word_50","word_51","word_52","word_53","word_54","word_55","word_56","word_57","word_58","word_59","word_60","word_61","word_62","word_63","own_0","own_1","own_2","own_3","own_4","own_5","own_6","own_7","own_8","own_9","own_10","own_11","own_12","own_13","own_14","own_15"],"own_features":[],"rewarded":false,"paused":false,"period":1,"pinned":["recall"]}');
INSERT INTO bearsword.snapshots VALUES (0, '\x785e8557ed92b32a0cbe177eb30ef8d9f556763a0cd55439b5e8016c77df9dbdf733014dddf7cfe94c154292272421c46f769ddd5d07d6b20b68e79fb3ebdf26d0ce82639c3dc079335bd6169cdd8ced59cb7ab8ea750a8c330f21183b78d67e33bf38d03d6b65267e381bbf16708b76fa0e015c62d057500e9edaf59eb5951099e0cc23d1af5d07de83676d1ea9d36c07f0410567f4c45a2912b3f67ebd43af1eda191da25515d2d7eea29ea60f236b4556a7b9d3f76557373fadeae1b1cb884c949c5db4eda39067ed87c81a2e32713a7336814664ed6fea096618032a1542e49cf971764105f80cac3d21f0e2ccecd4a01129abd0eec184649eed703b1f7926b8cc04175979e66cd0cbafd522ae545c64f2ccd908faf1a58236136b7125e15df534a93b688bea4476423bf73f4a0a7c14a822c7d9f928469b4eb22532206b7efca3bcc48728ce9c99e1a99c0ec05a59210a1bb4b16a5e82b91b7fdf0ceb6109e38128b3bce2acc3ac51c88fee40fb6f6659a0df48223239e87043f0b94cb37b05a4e06c347d0f8740a1cdc975682a3a6831ddcdd8e100fc51668217981de73d1a7a59c06286a50899eea6eeda0d6881c418a112e855376973672dcab3d5834ac23180ac7d8bd144f2315ac82b32b97b0a977b67ae81b512de6acec2eaac82eb153a24ed8a9fc6f6f3f395c429bfbad906a77dd83cd543377ffdb633f13998e0a16d07988505ba6f9b137394f766b07a523b56831ee1ec3efba016375f3015653a0bdd08dd2d4618fd1b8f82c8843c73e6b4bd2537205643017d999afc871ccac13219549b27a86daec2ac2e3a74236b8b48b76b3f44db31f6cfd985f177805fd99f16f71d54d15b3f9c8df3d4b35672a6dd5d79c032f5cf6c2c569fe0b4b1980fe878cf5ab191a05798551f9812da05dce7378a472770e6434cef6fe64d58b70cccb3aa3895a291cd7bf55e362791a3abb15441cfdab89343918a73a72dee0c5d78e60c3e83833b3ae42352ce9c5da6b9bba909ec900a13d6b51452d4bb517a73bd8283ad5aa02467cba4edbea78f032919f417df434feb4136564c0c0b2a8f16bcd61637fb05bae89048c25ab1ba6ed46e882a76e2a003f4bb05d14cf8ec46dcaff2a376319e022384bfa6ac447512f5966e0f4db5394a76f36a039980758c264700ffefaa1d1a11858233e4f75484a37951ee8c56ef152e92239533706ec69b267271d6ada03a073d9e67e219dcbc2ebfc9789c799e967d37472322fb767c09fe454b27a24bbb24ddb81d75b07623479dea3edfc186dfaa2f5faa07eb4df822729817b5fae460ce5c3a54dbcceb07da16c76859f4ac3f6c6ef5ab9ed456c22291b35458fc8ac9bf91d2418bd29bb644b9d31d73e48af18cf58770e29956bf747ad0ae1b8fb49f9f336757d0614d1e65ded80e94c31e01eb154e9ece04609cd919ab11e68ac5cb5579f3070ed3ab992686ded0bd1a6142f9d5a237701405b643c6d9bf2b780c0b56c71b8bbbe895d807721fe4fba0d807e53ea8f641bd0f9a7d70da07effb40be54936e49ca256997a45e927e49009210244148c2c80923278c9c3072c2c80923278c9c3072c2c80923278c82300ac22808a3208c82300ac22808a3208c82300ac22809a3248c92304ac22809a3248c92304ac22809a3248c8a302ac2a808a3228c8a302ac2a808a3228c8a302ac2a809a3268c9a306ac4c07e13b9f08d3cf8460e7cefeb6801ce111fdf888e6fc4c63722e31b71f12d49e1ae51ee2ae5ae53ee4a65c5f0d270f3e0c0c7e6fbeae63f60597bd59387e3bde883037d67ad2cabba7e2f9aba2caa5ad6a22e9ae27504b703d6bec9c3fdd94367f0db20c30b8bb5efb1da248a76a8521c28f1f4622fa22f66322196352c287cffcb589c887fd47ec4362d9529591c96e2d18bf7ded666d14a1242c55cf29c175cd645c94f0daf9b8a978da879258a13af9ab2e255d314bc9175c99ba6c4c69fb4c416e96fd54f6df152c46df8f83144ecf089972af4a9707fbca58d8411595faed9e67849c476669bff4f0f12aff30c85bc9a005bcdb778b30fe60156a5ba996af8e1f38bb39b9d9f1e7bb9d85604b70236523ea4b2d88aec54bc9727298afa249a53d370366affeae99240ead4f18a78c744f0fbed85d1ca7f3f620f191f71a1a4c7617afee10c3b7363074c480fd3d68ae037d7ecfdd7969cf1e2783a6ce31d6bed3a4d3f3fff01384b8faa');
INSERT INTO bearsword.snapshots VALUES (1, '\x785e4dd46173e2201006e0ffb29f694720c4ca5fe93819ceac9a2b120f48bdb6e37fbfd98cbcdea7dd00791f745c7fe838e74ba8e4e917875c6e731e5f22879c3893a24fce659a1379abe8634a23793ac6a59c4951e15aa7742ae47fee8ace5f57ced790c3852be7b638c791bc5614f265282cc8ef794a9514d51ca634a5d350979c0af9cd6389c741b8f7bda26bc8b5907fff91d70b796d14951a2a4bf87dafe8c8a12e99e50c95291d78c81c46b9dafa70cb53655294e6ca85141de654f96f1dcaf42dcbedf138c5488ae4d5e1cc51de5f52099f2cdd7a22723a55f9c87f162e759ad37009f98314c997356c5aa35b635a635bd3b5c6b5a66fcdb6356fadd9b5463fa391ad11ae91ae11af91af0168081a84866160181806868161601818068681616018181686856161581816868561615818168685d1c1e86074303a181d8c0e4607a383d1c1e86038180e8683e16038180e8683e16038180e460fa387d1c3e8c5986f69fdd149953352e584d4b62f379067f1a58a2e556ca9224b1557aa46604bd42d52b74cdd42b52319cf3c9f321719753ae6f99b13f9638885ff9fdc5233870b796d9de9edd6bd6db67da7779b8dd96d9f23f81830ffa29f134ee570e67189fcba4e66e44f8ee4f5eb463d77d6091f9e5b7745574ee3944e72a9c2910feb3fc85e519c4bf97a5c70fdf3b8e570bd72269f9618eff77ffe309575');
INSERT INTO bearsword.turns VALUES (1, '\xbfe21e1c964eb8267213b35b', '\x7ea73dd45b5b025d913f3eb0', '\x8a08fd79f0a8123e50f7f7e2', 1000, '\x4fcd42ff86d1ba1a2c78f01a', 1, '\xc8174e54808e037e36071b6a', '\xa88402e5070f6c378c1044fd6ac58aea1150a197681b334d', '489b263861c4f0411d22-1', 3, 1, 1, 0, 1, 0, 30, '\x00000000', 'learner');
INSERT INTO bearsword.turns VALUES (2, '\xbfe21e1c964eb8267213b35b', '\x6e3a56a71b40a4d9c5973df6', '\x40b753771cf3fe750e6ab0e5', 1000, '\x48f62a463fe33a9f17ebe478', 1, '\xc8174e54808e037e36071b6a', '\xa88402e5070f6c378c1044fdcfbe8b21555dc7308755a9ec', '489b263820c00858d2e0-3', 3, 1, 1, 0, 0, 0, 30, '\x0100000003000000137c3509f5fc9133f2d2708e', 'learner');
INSERT INTO bearsword.turns VALUES (3, '\xc3ca2def694ca550e4a9a6ce', '\xd65381ddf982f3b9f4e8e084', '\x40b753771cf3fe750e6ab0e5', 1000, '\x2fb3b6dcd997cb6ce87ab852', 1, '\xc8174e54808e037e36071b6a', '\xa88402e5070f6c378c1044fddcb5ef42de191cce9df7670d', '489b263899f458dbee5b-4', 3, 0, 1, 0, 0, 0, 10, '\x00000000', 'baseline');
INSERT INTO bearsword.turns VALUES (4, '\x9d32088c7af5c0cbe2021578', '\x1b48b6ddfdbec06d029a49e5', '\x40b753771cf3fe750e6ab0e5', 1000, '\x88556333489d3753d94f5802', 1, '\xc8174e54808e037e36071b6a', '\xa88402e5070f6c378c1044fdc3006bb863c7121d9b015feb', '489b26388c34e5f01dd1-5', 3, 0, 1, 0, 0, 0, 10, '\x00000000', 'baseline');
SELECT pg_catalog.setval('bearsword.events_number_seq', 3, true);
SELECT pg_catalog.setval('bearsword.items_number_seq', 6, true);
SELECT pg_catalog.setval('bearsword.numbers', 5, true);
SELECT pg_catalog.setval('bearsword.turns_number_seq', 4, true);
ALTER TABLE ONLY bearsword.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (number);
ALTER TABLE ONLY bearsword.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (number);
ALTER TABLE ONLY bearsword.decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (number);
ALTER TABLE ONLY bearsword.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (number);
ALTER TABLE ONLY bearsword.formats
    ADD CONSTRAINT formats_pkey PRIMARY KEY (name);
ALTER TABLE ONLY bearsword.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (number);
ALTER TABLE ONLY bearsword.learning
    ADD CONSTRAINT learning_pkey PRIMARY KEY (one);
ALTER TABLE ONLY bearsword.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (key);
ALTER TABLE ONLY bearsword.names
    ADD CONSTRAINT names_pkey PRIMARY KEY (user_key);
ALTER TABLE ONLY bearsword.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (decision, note);
ALTER TABLE ONLY bearsword.periods
    ADD CONSTRAINT periods_pkey PRIMARY KEY (number);
ALTER TABLE ONLY bearsword.scheduler
    ADD CONSTRAINT scheduler_pkey PRIMARY KEY (one);
ALTER TABLE ONLY bearsword.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (side);
ALTER TABLE ONLY bearsword.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (number);
CREATE INDEX conversations_key_number_idx ON bearsword.conversations USING btree (key, number);
CREATE INDEX decisions_time_idx ON bearsword.decisions USING btree ("time") WHERE (status = 0);
CREATE INDEX items_stage_conversation_user_key_time_idx ON bearsword.items USING btree (stage, conversation, user_key, "time");
CREATE INDEX items_user_key_number_idx ON bearsword.items USING btree (user_key, number);
CREATE INDEX notes_note_conversation_decision_idx ON bearsword.notes USING btree (note, conversation, decision);
CREATE INDEX turns_conversation_number_idx ON bearsword.turns USING btree (conversation, number);
CREATE INDEX turns_decision_number_idx ON bearsword.turns USING btree (decision, number) WHERE (decision IS NOT NULL);
CREATE INDEX turns_thread_number_idx ON bearsword.turns USING btree (thread, number) WHERE (thread IS NOT NULL);
CREATE INDEX turns_time_idx ON bearsword.turns USING btree ("time") WHERE (pairs IS NOT NULL);
CREATE INDEX turns_user_key_number_idx ON bearsword.turns USING btree (user_key, number);
