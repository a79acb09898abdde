// A grooved, single-layer winch drum that bolts to the rotor of an mj5208. Millimetres. Never built.
// openscad -D mm_per_turn=40 -o drum.stl drum.scad

mm_per_turn = 40;    // winch.mm_per_turn: measure the finished drum all the same
bead = 500;          // haul from zero payout to the homing bead
tether = 1950;       // payout at which the tether takes the load; the top left drum needs only 500
tether_stretch = 200;
dead_turns = 5;      // stay on the drum with the tether fully stretched, so the knot takes no load
leader = 0.8;        // diameter
pitch = 1;
hand = 1;            // 1 or -1: the box's two sides are mirror images, so make two of each

shaft = 5;           // a steel rod through the drum, on to the outboard bearing
bolt_circle = 17;    // three M3 on the rotor
bolt = 3.2;
bolt_head = [5.5, 3];
flange = [26, 4];
rotor_boss = [9, 1.5];  // room for the end of the motor's own shaft: measure yours
lip = [0.6, 2];

$fn = 48;
turns = ceil((bead + tether + tether_stretch) / mm_per_turn) + dead_turns;
root_radius = sqrt(mm_per_turn ^ 2 - pitch ^ 2) / (2 * PI) - leader / 2;
groove_depth = leader / 2;
neck_radius = min(root_radius, (bolt_circle - bolt_head[0]) / 2 - 0.1);
barrel_start = flange[1] + bolt_head[1] + 0.5 + lip[1];
barrel_length = (turns + 1) * pitch;
length = barrel_start + barrel_length + lip[1];

assert(pitch > leader, "pitch must be more than the leader's diameter");
assert(neck_radius - shaft / 2 >= 2, "the wall is under 2 mm: raise mm_per_turn or use a thinner shaft");
echo(turns = turns, length = length, leader_on_drum = turns * mm_per_turn);

module barrel() {  // an off-centre circle, twisted, is a rounded thread
    linear_extrude(barrel_length, twist = -360 * hand * (turns + 1), slices = 16 * (turns + 1))
        translate([groove_depth / 2, 0]) circle(root_radius + groove_depth / 2, $fn = 32);
}

module lip_at(height) {
    translate([0, 0, height]) cylinder(h = lip[1] + 0.01, r = root_radius + groove_depth + lip[0]);
}

module bolt_slots() {  // open outwards, since the heads cannot pass the lips
    for (angle = [0, 120, 240]) rotate(angle) hull()
        for (radius = [bolt_circle / 2, flange[0]])
            translate([radius, 0, -1]) cylinder(h = flange[1] + 1.01, d = bolt);
}

difference() {
    union() {
        cylinder(h = flange[1], d = flange[0]);
        cylinder(h = length, r = neck_radius - 0.01);
        lip_at(barrel_start - lip[1]);
        translate([0, 0, barrel_start]) barrel();
        lip_at(length - lip[1] - 0.01);
    }
    bolt_slots();
    translate([0, 0, flange[1]]) cylinder(h = length, d = shaft);
    translate([0, 0, -1]) cylinder(h = rotor_boss[1] + 1, d = rotor_boss[0]);
    // The leader goes in at the far end's first groove, out through the lip, and is knotted there.
    rotate(60) translate([root_radius, 0, length - lip[1] - pitch]) cylinder(h = 2 * lip[1], d = 1.5 * leader);
}
